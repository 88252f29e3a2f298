#include <mma.h>
using namespace nvcuda::wmma;

__global__ void tensor_tiles(const __half* a, const __half* b, float* c, int n, int k) {
  // This warp's tile of c starts at row 16 * blockIdx.y and column 16 * blockIdx.x.
}

// Both at once: a warp reads packs along a row, so it coalesces, and the rows are split
// between blocks, so the card is full. A second launch adds their slices up.
//
// Slower on a narrow matrix: there are few packs to a row, and two serial loops and two
// launches to wait for.
#include "common/ragged_pack.cuh"
#include "common/sum_slices.cuh"

__global__ void matvec_transposed(const float* a, const float* x, float* slices,
                                  int rows, int cols) {
  int col = (blockIdx.x * blockDim.x + threadIdx.x) * PACK_SIZE;
  if (col >= cols) return;
  Pack sums = {};
  for (int row = blockIdx.y; row < rows; row += gridDim.y) {
    Pack pack = load_pack(a + row * cols, col, cols);
    for (int i = 0; i < PACK_SIZE; ++i) sums.values[i] += pack.values[i] * x[row];
  }
  store_pack(slices + blockIdx.y * cols, col, cols, sums);
}

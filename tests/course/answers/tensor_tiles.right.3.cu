// Goes backwards through k, and stores by way of shared memory.
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void tensor_tiles(const __half* a, const __half* b, float* c, int n, int k) {
  __shared__ __align__(32) float staged[256];
  int row = blockIdx.y * 16, col = blockIdx.x * 16;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a_tile;
  fragment<matrix_b, 16, 16, 16, __half, row_major> b_tile;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0.0f);
  for (int first = k - 16; first >= 0; first -= 16) {
    load_matrix_sync(a_tile, a + row * k + first, k);
    load_matrix_sync(b_tile, b + first * n + col, n);
    mma_sync(sums, a_tile, b_tile, sums);
  }
  store_matrix_sync(staged, sums, 16, mem_row_major);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += 32) c[(row + i / 16) * n + col + i % 16] = staged[i];
}

// Keeps the lesson's stride of 16 for b.
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void tensor_tiles(const __half* a, const __half* b, float* c, int n, int k) {
  int row = blockIdx.y * 16, col = blockIdx.x * 16;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a_tile;
  fragment<matrix_b, 16, 16, 16, __half, row_major> b_tile;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0.0f);
  for (int first = 0; first < k; first += 16) {
    load_matrix_sync(a_tile, a + row * k + first, k);
    load_matrix_sync(b_tile, b + first * n + col, 16);
    mma_sync(sums, a_tile, b_tile, sums);
  }
  store_matrix_sync(c + row * n + col, sums, n, mem_row_major);
}

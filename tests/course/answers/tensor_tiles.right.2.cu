// Computes the transposed product, with every matrix read by columns.
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void tensor_tiles(const __half* a, const __half* b, float* c, int n, int k) {
  int row = blockIdx.y * 16, col = blockIdx.x * 16;
  fragment<matrix_a, 16, 16, 16, __half, col_major> b_turned;
  fragment<matrix_b, 16, 16, 16, __half, col_major> a_turned;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0.0f);
  for (int first = 0; first < k; first += 16) {
    load_matrix_sync(a_turned, &a[row * k + first], k);
    load_matrix_sync(b_turned, &b[first * n + col], n);
    mma_sync(sums, b_turned, a_turned, sums);
  }
  store_matrix_sync(&c[row * n + col], sums, n, mem_col_major);
}

// The three half shapes in mixed layouts, with half and float accumulators.
#include <mma.h>
using namespace nvcuda::wmma;

template <int M, int N, class LayoutA, class LayoutB, class Sum>
__device__ void multiply(const __half* a, const __half* b, Sum* out, layout_t layout) {
  fragment<matrix_a, M, N, 16, __half, LayoutA> left;
  fragment<matrix_b, M, N, 16, __half, LayoutB> right;
  fragment<accumulator, M, N, 16, Sum> sum;
  fill_fragment(sum, Sum(1.0f));
  load_matrix_sync(left, a, 32);
  load_matrix_sync(right, b, 32);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(out, sum, layout == mem_row_major ? N : M, layout);
}

__global__ void shapes(const __half* a, const __half* b, __half* halves, float* floats) {
  multiply<16, 16, col_major, row_major>(a, b, halves, mem_col_major);
  multiply<32, 8, row_major, row_major>(a, b, halves + 256, mem_row_major);
  multiply<8, 32, col_major, col_major>(a, b, halves + 512, mem_row_major);
  multiply<16, 16, row_major, row_major>(a, b, floats, mem_col_major);
  multiply<32, 8, col_major, col_major>(a, b, floats + 256, mem_col_major);
  multiply<8, 32, row_major, col_major>(a, b, floats + 512, mem_row_major);
}

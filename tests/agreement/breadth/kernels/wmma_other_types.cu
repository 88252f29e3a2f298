// wmma on bfloat16, tf32, signed bytes and doubles. Each input holds A and then B.
#include <cuda_bf16.h>
#include <mma.h>
using namespace nvcuda::wmma;

template <int SIDE, int K, class Element, class Stored, class Sum>
__device__ void multiply(const Stored* operands, Sum* out) {
  fragment<matrix_a, SIDE, SIDE, K, Element, row_major> left;
  fragment<matrix_b, SIDE, SIDE, K, Element, col_major> right;
  fragment<accumulator, SIDE, SIDE, K, Sum> sum;
  fill_fragment(sum, Sum(3));
  load_matrix_sync(left, operands, K);
  load_matrix_sync(right, operands + SIDE * K, K);
  if constexpr (sizeof(Stored) == sizeof(float)) {
    for (int i = 0; i < left.num_elements; ++i) left.x[i] = __float_to_tf32(left.x[i]);
    for (int i = 0; i < right.num_elements; ++i) right.x[i] = __float_to_tf32(right.x[i]);
  }
  mma_sync(sum, left, right, sum);
  store_matrix_sync(out, sum, SIDE, mem_row_major);
}

__global__ void types(const __nv_bfloat16* brains, const float* floats, const signed char* bytes,
                      const double* doubles, float* float_out, int* int_out, double* double_out) {
  multiply<16, 16, __nv_bfloat16>(brains, float_out);
  multiply<16, 8, precision::tf32>(floats, float_out + 256);
  multiply<16, 16, signed char>(bytes, int_out);
  multiply<8, 4, double>(doubles, double_out);
}

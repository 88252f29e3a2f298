// A 32 x 32 x 32 product in four warps, with B staged in shared memory and an element-wise epilogue.
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void gemm(const __half* a, const __half* b, const float* c, float* d) {
  __shared__ alignas(32) __half staged[32][40];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) staged[i / 32][i % 32] = b[i];
  __syncthreads();
  int warp = threadIdx.x / 32, row = warp / 2 * 16, col = warp % 2 * 16;
  fragment<matrix_a, 16, 16, 16, __half, row_major> left;
  fragment<matrix_b, 16, 16, 16, __half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum, bias;
  fill_fragment(sum, 0.0f);
  for (int k = 0; k < 32; k += 16) {
    load_matrix_sync(left, a + 32 * row + k, 32);
    load_matrix_sync(right, &staged[col][k], 40);
    mma_sync(sum, left, right, sum);
  }
  load_matrix_sync(bias, c + 32 * row + col, 32, mem_row_major);
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = 2 * sum.x[i] + bias.x[i];
  store_matrix_sync(d + 32 * row + col, sum, 32, mem_row_major);
}

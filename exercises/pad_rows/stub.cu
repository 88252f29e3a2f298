#include <cuda_bf16.h>

__global__ void pad_rows(const float* x, __nv_bfloat16* y, int rows, int cols) {
  // How long is a row of y?
}

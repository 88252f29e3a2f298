// A contiguous tensor needs no division.
__global__ void strided_tensor(const float* x, float* y, int rows, int cols, long long row_stride,
                               long long col_stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows * cols) return;
  if (col_stride == 1 && row_stride == cols) {
    y[i] = x[i];
    return;
  }
  int row = i / cols;
  y[i] = x[row * row_stride + (i - row * cols) * col_stride];
}

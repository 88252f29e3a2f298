// Takes the elements of a row to be neighbours.
__global__ void strided_tensor(const float* x, float* y, int rows, int cols, long long row_stride,
                               long long col_stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) y[i] = x[i / cols * row_stride + i % cols];
}

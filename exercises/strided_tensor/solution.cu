// Threads are numbered by the output, which has no gaps. Only the loads follow the strides.

__global__ void strided_tensor(const float* x, float* y, int rows, int cols, long long row_stride,
                               long long col_stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / cols, col = i % cols;
  if (row < rows) y[i] = x[row * row_stride + col * col_stride];
}

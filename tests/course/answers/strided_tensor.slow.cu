// Neighbouring threads go down a column of y.
__global__ void strided_tensor(const float* x, float* y, int rows, int cols, long long row_stride,
                               long long col_stride) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, row = i % rows, col = i / rows;
  if (col < cols) y[row * cols + col] = x[row * row_stride + col * col_stride];
}

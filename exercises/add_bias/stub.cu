__global__ void add_bias(const float* x, const float* bias, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row * cols + col < rows * cols) y[row * rows + col] = x[row * rows + col] + bias[col];
}

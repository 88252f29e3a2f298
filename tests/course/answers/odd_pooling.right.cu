// Loops over the square.
__global__ void odd_pooling(const float* x, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows / 2 || col >= cols / 2) return;
  float sum = 0;
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 2; ++j) sum += x[(2 * row + i) * cols + 2 * col + j];
  y[row * (cols / 2) + col] = sum / 4;
}

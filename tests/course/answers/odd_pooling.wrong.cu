// Mends the upper row only.
__global__ void odd_pooling(const float* x, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int width = cols / 2;
  if (row >= rows / 2 || col >= width) return;
  const float* upper = x + 2 * (row * cols + col);
  const float* lower = upper + 2 * width;
  y[row * width + col] = (upper[0] + upper[1] + lower[0] + lower[1]) * 0.25f;
}

// Adds back the column that was left out.
__global__ void odd_pooling(const float* x, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int width = cols / 2, stride = 2 * width + cols % 2;
  if (row >= rows / 2 || col >= width) return;
  auto pixel = [&](int i, int j) { return 0.25f * x[(2 * row + i) * stride + 2 * col + j]; };
  y[row * width + col] = pixel(0, 0) + pixel(0, 1) + pixel(1, 0) + pixel(1, 1);
}

// A thread loads its nine neighbours for itself, so every element is asked for nine times.
// The cache answers eight of those.

__global__ void stencil(const float* x, const float* w, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;
  float sum = 0.0f;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      int r = row + i - 1, c = col + j - 1;
      if (0 <= r && r < rows && 0 <= c && c < cols) sum += w[3 * i + j] * x[r * cols + c];
    }
  y[row * cols + col] = sum;
}

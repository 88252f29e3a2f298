// An unsigned comparison tests both edges at once.
__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= height || col >= width) return;
  float sum = 0.0f;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      int r = row + i - 1, c = col + j - 1;
      if ((unsigned)r < height && (unsigned)c < width) sum += filter[i * 3 + j] * x[r * width + c];
    }
  y[row * width + col] = sum;
}

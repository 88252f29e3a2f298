// A warp runs down the columns of its block's patch.
__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  int col = blockIdx.x * 32 + (threadIdx.y * 32 + threadIdx.x) / 8;
  int row = blockIdx.y * 8 + threadIdx.x % 8;
  if (row >= height || col >= width) return;
  float sum = 0.0f;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      int r = row + i - 1, c = col + j - 1;
      if (r >= 0 && r < height && c >= 0 && c < width) sum += filter[i * 3 + j] * x[r * width + c];
    }
  y[row * width + col] = sum;
}

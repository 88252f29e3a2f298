// Loads the nearest pixel, and counts it as zero if it stands in for padding.
__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= height || col >= width) return;
  float sum = 0.0f;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      int r = row + i - 1, c = col + j - 1;
      int near_r = min(max(r, 0), height - 1), near_c = min(max(c, 0), width - 1);
      sum += (near_r == r && near_c == c) * filter[i * 3 + j] * x[near_r * width + near_c];
    }
  y[row * width + col] = sum;
}

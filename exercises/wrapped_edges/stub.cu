__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= height || col >= width) return;
  float sum = 0.0f;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      int at = (row + i - 1) * width + col + j - 1;
      if (at >= 0 && at < height * width) sum += filter[i * 3 + j] * x[at];
    }
  y[row * width + col] = sum;
}

// The row and the column are tested apart. A flat index one past a row's end is in bounds, but in the next row.

__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= height || col >= width) return;
  float sum = 0.0f;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) {
      int r = row + i - 1, c = col + j - 1;
      if (r >= 0 && r < height && c >= 0 && c < width) sum += filter[i * 3 + j] * x[r * width + c];
    }
  y[row * width + col] = sum;
}

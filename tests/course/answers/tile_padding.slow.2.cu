// No tile, so no conflicts and no coalescing.
__global__ void tile_padding(const float* x, float* y, int rows) {
  int row = blockIdx.x * 64 + threadIdx.x;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int i = row * 32; i < row * 32 + 32; ++i) y[i] = sum += x[i];
}

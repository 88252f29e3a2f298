// No tile: a warp moves patches of 8 rows by 8 columns, turned by shuffles.
__global__ void transpose_tile(const float* x, float* y, int rows, int cols) {
  const int down = threadIdx.x / 8, across = threadIdx.x % 8;
  for (int patch = threadIdx.y; patch < 16; patch += 8) {
    const int top = blockIdx.y * 32 + patch / 4 * 8, left = blockIdx.x * 32 + patch % 4 * 8;
    float halves[2];
    for (int h = 0; h < 2; ++h) {
      int row = top + 4 * h + down, col = left + across;
      halves[h] = row < rows && col < cols ? x[row * cols + col] : 0.0f;
    }
    for (int h = 0; h < 2; ++h) {
      int row = top + across, col = left + 4 * h + down, from = across % 4 * 8 + 4 * h + down;
      float upper = __shfl_sync(~0u, halves[0], from), lower = __shfl_sync(~0u, halves[1], from);
      if (row < rows && col < cols) y[col * rows + row] = across < 4 ? upper : lower;
    }
  }
}

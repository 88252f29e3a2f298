// A swizzle in place of padding.
__global__ void tile_padding(const float* x, float* y, int rows) {
  __shared__ float tile[64][32];
  int t = threadIdx.x, first = blockIdx.x * 64, count = min(64, rows - first);
  for (int i = t; i < count * 32; i += 64)
    tile[i / 32][(i ^ i / 32) % 32] = x[first * 32 + i];
  __syncthreads();
  if (t < count) {
    float sum = 0.0f;
    for (int col = 0; col < 32; ++col) {
      sum += tile[t][col ^ t % 32];
      tile[t][col ^ t % 32] = sum;
    }
  }
  __syncthreads();
  for (int i = t; i < count * 32; i += 64)
    y[first * 32 + i] = tile[i / 32][(i ^ i / 32) % 32];
}

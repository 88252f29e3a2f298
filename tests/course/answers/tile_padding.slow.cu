// Two spare columns leave two lanes in each bank.
__global__ void tile_padding(const float* x, float* y, int rows) {
  __shared__ float tile[64][34];
  int t = threadIdx.x, first = blockIdx.x * 64, count = min(64, rows - first);
  for (int i = t; i < count * 32; i += 64) tile[i / 32][i % 32] = x[first * 32 + i];
  __syncthreads();
  if (t < count) {
    float sum = 0.0f;
    for (int col = 0; col < 32; ++col) {
      sum += tile[t][col];
      tile[t][col] = sum;
    }
  }
  __syncthreads();
  for (int i = t; i < count * 32; i += 64) y[first * 32 + i] = tile[i / 32][i % 32];
}

__global__ void k(const float* x, float* y, int n) {
  int c = blockIdx.x * 16 + threadIdx.x, r = blockIdx.y * 16 + threadIdx.y, wide = n + 2 * RADIUS;
  __shared__ float tile[16 + 2 * RADIUS][16 + 2 * RADIUS];
  if (STAGED) {
    for (int v = threadIdx.y; v < 16 + 2 * RADIUS; v += 16)
      for (int u = threadIdx.x; u < 16 + 2 * RADIUS; u += 16)
        tile[v][u] = x[(blockIdx.y * 16 + v) * wide + blockIdx.x * 16 + u];
    __syncthreads();
  }
  float sum = 0;
  for (int v = 0; v <= 2 * RADIUS; ++v)
    for (int u = 0; u <= 2 * RADIUS; ++u) sum += STAGED ? tile[threadIdx.y + v][threadIdx.x + u] : x[(r + v) * wide + c + u];
  y[r * n + c] = sum;
}

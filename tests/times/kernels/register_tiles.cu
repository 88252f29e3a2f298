__global__ void k(const float* a, const float* b, float* c, int n) {
  __shared__ float as[16][16 * SIDE + 4], bs[16][16 * SIDE];
  int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * 16 * SIDE, left = blockIdx.x * 16 * SIDE;
  float sums[SIDE][SIDE] = {};
  for (int s = 0; s < n; s += 16) {
    for (int j = 0; j < SIDE; ++j) {
      as[tx][ty + 16 * j] = a[(top + ty + 16 * j) * n + s + tx];
      bs[ty][tx + 16 * j] = b[(s + ty) * n + left + tx + 16 * j];
    }
    __syncthreads();
    for (int j = 0; j < 16; ++j)
      for (int u = 0; u < SIDE; ++u)
        for (int v = 0; v < SIDE; ++v) sums[u][v] += as[j][ty * SIDE + u] * bs[j][tx + 16 * v];
    __syncthreads();
  }
  for (int u = 0; u < SIDE; ++u)
    for (int v = 0; v < SIDE; ++v) c[(top + ty * SIDE + u) * n + left + tx + 16 * v] = sums[u][v];
}

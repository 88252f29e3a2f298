// Tiles only a.
__global__ void tiled_matmul(const float* a, const float* b, float* c, int m, int n,
                             int k) {
  __shared__ float a_tile[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  float sum = 0.0f;
  for (int start = 0; start < k; start += 16) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
    __syncthreads();
    for (int i = 0; i < 16; ++i)
      if (start + i < k && col < n) sum += a_tile[y][i] * b[(start + i) * n + col];
    __syncthreads();  // all must have read before the next tiles overwrite these
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

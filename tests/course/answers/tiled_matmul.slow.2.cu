// Tiles only when 16 divides every size; else the stub.
__global__ void tiled_matmul(const float* a, const float* b, float* c, int m, int n,
                             int k) {
  __shared__ float a_tile[16][16], b_tile[16][16];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  float sum = 0.0f;
  if (m % 16 || n % 16 || k % 16) {
    if (row >= m || col >= n) return;
    for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
    c[row * n + col] = sum;
    return;
  }
  for (int start = 0; start < k; start += 16) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
    b_tile[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0.0f;
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();  // all must have read before the next tiles overwrite these
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

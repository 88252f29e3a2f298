// Threads with no output leave at once.
__global__ void square_per_thread(const float* a, const float* b, float* c, int m, int n, int k) {
  constexpr int SIDE = 4;
  int top = (blockIdx.y * blockDim.y + threadIdx.y) * SIDE;
  int left = (blockIdx.x * blockDim.x + threadIdx.x) * SIDE;
  if (top >= m || left >= n) return;
  float sums[SIDE][SIDE] = {};
  for (int step = 0; step < k; ++step) {
    float from_a[SIDE], from_b[SIDE];
    for (int i = 0; i < SIDE; ++i) {
      from_a[i] = a[min(top + i, m - 1) * k + step];
      from_b[i] = b[step * n + min(left + i, n - 1)];
    }
    for (int i = 0; i < SIDE; ++i)
      for (int j = 0; j < SIDE; ++j) sums[i][j] += from_a[i] * from_b[j];
  }
  for (int i = 0; i < SIDE; ++i)
    for (int j = 0; j < SIDE; ++j)
      if (top + i < m && left + j < n) c[(top + i) * n + left + j] = sums[i][j];
}

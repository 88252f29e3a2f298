// Loads zero from beyond the edges.
__global__ void square_per_thread(const float* a, const float* b, float* c, int m, int n, int k) {
  constexpr int SIDE = 4;
  int top = (blockIdx.y * blockDim.y + threadIdx.y) * SIDE;
  int left = (blockIdx.x * blockDim.x + threadIdx.x) * SIDE;
  float sums[SIDE][SIDE] = {};
  for (int step = 0; step < k; ++step) {
    float from_a[SIDE], from_b[SIDE];
    for (int i = 0; i < SIDE; ++i) {
      from_a[i] = top + i < m ? a[(top + i) * k + step] : 0.0f;
      from_b[i] = left + i < n ? b[step * n + left + i] : 0.0f;
    }
    for (int i = 0; i < SIDE; ++i)
      for (int j = 0; j < SIDE; ++j) sums[i][j] += from_a[i] * from_b[j];
  }
  for (int i = 0; i < SIDE; ++i)
    for (int j = 0; j < SIDE; ++j)
      if (top + i < m && left + j < n) c[(top + i) * n + left + j] = sums[i][j];
}

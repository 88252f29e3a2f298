// The loop over k is outermost, and stores nothing, so the compiler loads each of a step's 8 values once for all
// 16 sums. The sums beyond the matrix are made of zeros or of the last column, and are never stored.

__global__ void square_per_thread(const float* a, const float* b, float* c, int m, int n, int k) {
  constexpr int SIDE = 4;
  int top = (blockIdx.y * blockDim.y + threadIdx.y) * SIDE;
  int left = (blockIdx.x * blockDim.x + threadIdx.x) * SIDE;
  float sums[SIDE][SIDE] = {};
  for (int step = 0; step < k; ++step)
    for (int i = 0; i < SIDE; ++i) {
      float from_a = top + i < m ? a[(top + i) * k + step] : 0;
      for (int j = 0; j < SIDE; ++j) sums[i][j] += from_a * b[step * n + min(left + j, n - 1)];
    }
  for (int i = 0; i < SIDE; ++i)
    for (int j = 0; j < SIDE; ++j)
      if (top + i < m && left + j < n) c[(top + i) * n + left + j] = sums[i][j];
}

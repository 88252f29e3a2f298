// Reuses a value of a along a row of the square, but loads b again for each row.
__global__ void square_per_thread(const float* a, const float* b, float* c, int m, int n, int k) {
  int top = (blockIdx.y * blockDim.y + threadIdx.y) * 4, left = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  for (int row = top; row < min(top + 4, m); ++row) {
    float sums[4] = {};
    for (int step = 0; step < k; ++step)
      for (int j = 0; j < 4; ++j) sums[j] += a[row * k + step] * b[step * n + min(left + j, n - 1)];
    for (int j = 0; j < 4; ++j)
      if (left + j < n) c[row * n + left + j] = sums[j];
  }
}

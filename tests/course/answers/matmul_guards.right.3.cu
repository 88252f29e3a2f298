// Spare threads repeat the last row or column, and store nothing.
__global__ void matmul_guards(const float* __restrict__ a, const float* __restrict__ b,
                              float* __restrict__ c, int m, int n, int k) {
  int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  const float *left = a + min(row, m - 1) * k, *right = b + min(col, n - 1);
  double sum = 0.0;
  for (int i = 0; i < k; ++i) sum += (double)left[i] * right[i * n];
  if (row < m && col < n) c[row * n + col] = (float)sum;
}

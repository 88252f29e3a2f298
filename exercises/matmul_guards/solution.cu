// The grid is rounded up to whole blocks, so some threads have no element. And a row of
// b is n long: only square matrices hide a wrong stride.

__global__ void matmul_guards(const float* a, const float* b, float* c, int m, int n,
                              int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;
  float sum = 0.0f;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}

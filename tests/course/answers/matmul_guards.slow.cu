// One thread to a row.
__global__ void matmul_guards(const float* a, const float* b, float* c, int m, int n,
                              int k) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || blockIdx.x > 0 || threadIdx.x > 0) return;
  for (int col = 0; col < n; ++col) {
    float sum = 0.0f;
    for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
    c[row * n + col] = sum;
  }
}

// Guards the loads and the store apart, and sums backwards.
__global__ void matmul_guards(const float* a, const float* b, float* c, int m, int n,
                              int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0.0f;
  for (int i = k - 1; i >= 0; --i)
    if (row < m && col < n) sum += a[row * k + i] * b[i * n + col];
  if (row < m && col < n) c[row * n + col] = sum;
}

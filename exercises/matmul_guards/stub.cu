__global__ void matmul_guards(const float* a, const float* b, float* c, int m, int n,
                              int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0.0f;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * k + col];
  c[row * n + col] = sum;
}

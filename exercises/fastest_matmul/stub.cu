// block = 16, 16
// grid = ceil(n / block.x), ceil(m / block.y)
__global__ void fastest_matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= m || col >= n) return;
  float sum = 0.0f;
  for (int step = 0; step < k; ++step) sum += a[row * k + step] * b[step * n + col];
  c[row * n + col] = sum;
}

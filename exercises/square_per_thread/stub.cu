__global__ void square_per_thread(const float* a, const float* b, float* c, int m, int n, int k) {
  int top = (blockIdx.y * blockDim.y + threadIdx.y) * 4;
  int left = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  for (int row = top; row < min(top + 4, m); ++row)
    for (int col = left; col < min(left + 4, n); ++col) {
      float sum = 0.0f;
      for (int step = 0; step < k; ++step) sum += a[row * k + step] * b[step * n + col];
      c[row * n + col] = sum;
    }
}

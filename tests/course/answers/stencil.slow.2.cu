__global__ void stencil(float* x, float* y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  float sum = 0.0f;
  for (int j = max(0, i - 4); j <= min(n - 1, i + 4); ++j) sum += atomicAdd(x + j, 0.0f);
  y[i] = sum;
}

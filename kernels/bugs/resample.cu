// Stretches n values to m, by the nearest one before.

__global__ void resample(const float* x, float* y, int n, int m) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < m) y[i] = x[(long long)i * n / m];
}

__global__ void cached_signal(const float* x, const float* w, float* y, int n, int taps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0.0f;
  for (int j = 0; j < taps; ++j) sum += w[j] * x[i + j];
  y[i] = sum;
}

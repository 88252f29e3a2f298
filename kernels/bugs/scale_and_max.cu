// A tensor is doubled on the card, and then asked for its maximum.

__global__ void twice(float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] *= 2.0f;
}

__global__ void maximum(const float* x, float* result, int n) {
  float peak = x[0];
  for (int i = 1; i < n; ++i) peak = fmaxf(peak, x[i]);
  *result = peak;
}

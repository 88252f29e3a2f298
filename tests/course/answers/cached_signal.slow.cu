// Caches the signal, but not the weights.
__global__ void cached_signal(const float* x, const float* w, float* y, int n, int taps) {
  __shared__ float signal[256 + 63];
  int t = threadIdx.x, first = blockIdx.x * 256, count = min(256, n - first);
  for (int at = t; at < count + taps - 1; at += 256) signal[at] = x[first + at];
  __syncthreads();
  if (t >= count) return;
  float sum = 0.0f;
  for (int j = 0; j < taps; ++j) sum += w[j] * signal[t + j];
  y[first + t] = sum;
}

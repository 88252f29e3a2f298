// Spare threads leave before they have loaded.
__global__ void cached_signal(const float* x, const float* w, float* y, int n, int taps) {
  __shared__ float signal[256 + 63], weights[64];
  int t = threadIdx.x, first = blockIdx.x * 256, count = min(256, n - first);
  if (t >= count) return;
  for (int at = t; at < count + taps - 1; at += 256) signal[at] = x[first + at];
  if (t < taps) weights[t] = w[t];
  __syncthreads();
  float sum = 0.0f;
  for (int j = 0; j < taps; ++j) sum += weights[j] * signal[t + j];
  y[first + t] = sum;
}

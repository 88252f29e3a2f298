// The first threads fetch the halo and the last the weights, and two sums take turns.
__global__ void cached_signal(const float* x, const float* w, float* y, int n, int taps) {
  __shared__ float samples[320], weights[64];
  const int t = threadIdx.x, back = 255 - t;
  const long long i = blockIdx.x * 256LL + t, length = n + taps - 1;
  if (i < length) samples[t] = x[i];
  if (t < taps - 1 && i + 256 < length) samples[t + 256] = x[i + 256];
  if (back < taps) weights[back] = w[back];
  __syncthreads();
  if (i >= n) return;
  float even = 0.0f, odd = 0.0f;
  for (int j = 0; j + 1 < taps; j += 2) {
    even += weights[j] * samples[t + j];
    odd += weights[j + 1] * samples[t + j + 1];
  }
  if (taps % 2) even += weights[taps - 1] * samples[t + taps - 1];
  y[i] = even + odd;
}

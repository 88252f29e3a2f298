// Each warp keeps the weights in registers, and shuffles them out.
__global__ void cached_signal(const float* x, const float* w, float* y, int n, int taps) {
  __shared__ float signal[512];
  int t = threadIdx.x, i = blockIdx.x * 256 + t, lane = t % 32, samples = n + taps - 1;
  signal[t] = i < samples ? x[i] : 0.0f;
  signal[t + 256] = i + 256 < samples ? x[i + 256] : 0.0f;
  float low = lane < taps ? w[lane] : 0.0f, high = lane + 32 < taps ? w[lane + 32] : 0.0f;
  __syncthreads();
  float sum = 0.0f;
  for (int j = 0; j < taps; ++j)
    sum += __shfl_sync(~0u, j < 32 ? low : high, j) * signal[t + j];
  if (i < n) y[i] = sum;
}

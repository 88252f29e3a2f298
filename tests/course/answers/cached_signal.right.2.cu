// One dynamic array holds the weights and then the samples, copied by a helper.
__device__ void copy(float* to, const float* from, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = __ldg(from + i);
}

__global__ void cached_signal(const float* x, const float* w, float* y, int n, int taps) {
  extern __shared__ float cache[];
  float *weights = cache, *samples = cache + taps;
  const int first = blockIdx.x * blockDim.x, outputs = min((int)blockDim.x, n - first);
  copy(weights, w, taps);
  copy(samples, x + first, outputs + taps - 1);
  __syncthreads();
  if (threadIdx.x < outputs) {
    const float* window = samples + threadIdx.x;
    float sum = 0.0f;
    for (int j = taps; j-- > 0;) sum = fmaf(weights[j], window[j], sum);
    y[first + threadIdx.x] = sum;
  }
}

// Sums threes, and then three of those.
__global__ void stencil(const float* __restrict__ x, float* __restrict__ y, int n) {
  __shared__ float values[264], threes[262];
  const int t = threadIdx.x, first = blockIdx.x * 256;
  for (int at = t; at < 264; at += 256) {
    unsigned i = first + at - 4;  // wraps to a large number before the start
    values[at] = i < (unsigned)n ? x[i] : 0.0f;
  }
  __syncthreads();
  for (int at = t; at < 262; at += 256) threes[at] = values[at] + values[at + 1] + values[at + 2];
  __syncthreads();
  if (first + t < n) y[first + t] = threes[t] + threes[t + 3] + threes[t + 6];
}

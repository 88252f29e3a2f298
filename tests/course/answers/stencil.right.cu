// Shuffles in place of shared memory.
__global__ void stencil(const float* x, float* y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x, lane = threadIdx.x % 32;
  float low = i >= 4 && i - 4 < n ? x[i - 4] : 0.0f;
  float high = i + 28 < n ? x[i + 28] : 0.0f, sum = 0.0f;
  for (int j = 0; j < 9; ++j) sum += __shfl_sync(~0u, lane >= j ? low : high, lane + j);
  if (i < n) y[i] = sum;
}

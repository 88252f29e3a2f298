// One thread per element. Each bias serves `repeats` elements in a row (1 where it is
// tiled), and then the pattern starts again. b is small, and stays in the cache.

__global__ void bias_add(const float* x, const float* b, float* y,
                         int n, int channels, int repeats) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + b[i / repeats % channels];
}

// No tile, so no barrier.
__global__ void divergent_barrier(const float* x, float* y, int n) {
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  if (i < n) y[i] = t == 0 || t == 127 || i == n - 1 ? x[i] : (x[i - 1] + x[i + 1]) / 2;
}

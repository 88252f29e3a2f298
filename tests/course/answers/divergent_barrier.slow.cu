// One thread to a segment.
__global__ void divergent_barrier(const float* x, float* y, int n) {
  int first = blockIdx.x * 128, last = min(n, first + 128) - 1;
  if (threadIdx.x > 0) return;
  for (int i = first; i <= last; ++i)
    y[i] = i == first || i == last ? x[i] : (x[i - 1] + x[i + 1]) / 2;
}

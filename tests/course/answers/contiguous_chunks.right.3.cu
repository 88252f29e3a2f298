// Goes backwards.
__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  int first = blockIdx.x * 2048 + threadIdx.x;
  for (int step = 15; step >= 0; --step) {
    int i = first + step * 128;
    if (i < n) gaps[i] = fabsf(x[i] - y[i]);
  }
}

__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  int first = blockIdx.x * 2048 + threadIdx.x * 16;
  for (int step = 0; step < 16; ++step) {
    int i = first + step;
    if (i < n) gaps[i] = fabsf(x[i] - y[i]);
  }
}

// Shorter stretches still leave gaps between the lanes.
__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  int first = blockIdx.x * 2048 + threadIdx.x * 2;
  for (int step = 0; step < 16; ++step) {
    int i = first + step / 2 * 256 + step % 2;
    if (i < n) gaps[i] = fabsf(x[i] - y[i]);
  }
}

// At each step the block's threads take neighbouring elements, so a warp's request covers four whole sectors.

__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  int first = blockIdx.x * 2048 + threadIdx.x;
  for (int step = 0; step < 16; ++step) {
    int i = first + step * 128;
    if (i < n) gaps[i] = fabsf(x[i] - y[i]);
  }
}

// Each warp has a stretch, and its lanes go along it together.
__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  int first = blockIdx.x * 2048 + threadIdx.x / 32 * 512 + threadIdx.x % 32;
  for (int step = 0; step < 16; ++step) {
    int i = first + step * 32;
    if (i < n) gaps[i] = fabsf(x[i] - y[i]);
  }
}

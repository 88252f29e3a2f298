__global__ void block_sum(const float* x, float* sums, int n) {
  // Load one value a thread, combine them, and let one thread store the total.
}

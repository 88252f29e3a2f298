__global__ void block_scan(const int* x, int* y, int n) {
  // Load one value a thread, and build the totals in a few steps that all share.
}

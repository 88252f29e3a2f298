__global__ void stencil(const float* x, float* y, int n) {
  // Fill a tile in shared memory, wait for the block, and sum this thread's window.
}

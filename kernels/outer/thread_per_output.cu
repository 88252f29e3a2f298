// One thread per output. Nothing is summed and the inputs stay in the cache, so the
// cost is the stores, and an integer division to place each one.

__global__ void outer(const float* x, const float* y, float* a, int rows, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) a[i] = x[i / cols] * y[i % cols];
}

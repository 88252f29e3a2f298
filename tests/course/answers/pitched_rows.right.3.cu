// Numbers the threads flat, and finds each one's row by division.
__global__ void pitched_rows(const float* x, float* y, int rows, int cols, size_t pitch) {
  int i = (blockIdx.y * gridDim.x + blockIdx.x) * 256 + threadIdx.y * 32 + threadIdx.x;
  if (i < rows * cols) y[i] = x[i / cols * (pitch / 4) + i % cols];
}

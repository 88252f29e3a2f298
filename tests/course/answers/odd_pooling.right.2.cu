// Counts in the input's pixels.
__global__ void odd_pooling(const float* x, float* y, int rows, int cols) {
  int left = 2 * (blockIdx.x * 32 + threadIdx.x), top = 2 * (blockIdx.y * 8 + threadIdx.y);
  if (top + 1 >= rows || left + 1 >= cols) return;
  int at = top * cols + left;
  y[top / 2 * (cols / 2) + left / 2] = ((x[at] + x[at + cols]) + (x[at + 1] + x[at + cols + 1])) / 4;
}

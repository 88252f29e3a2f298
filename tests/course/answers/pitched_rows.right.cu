// Turns the pitch into elements.
__global__ void pitched_rows(const float* x, float* y, int rows, int cols, size_t pitch) {
  int c = blockIdx.x * 32 + threadIdx.x, r = blockIdx.y * 8 + threadIdx.y;
  if (r >= rows || c >= cols) return;
  y[r * cols + c] = x[r * (pitch / sizeof(float)) + c];
}

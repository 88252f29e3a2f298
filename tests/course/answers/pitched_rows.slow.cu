// One thread copies each row.
__global__ void pitched_rows(const float* x, float* y, int rows, int cols, size_t pitch) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || blockIdx.x || threadIdx.x) return;
  for (int col = 0; col < cols; ++col) y[row * cols + col] = x[row * (pitch / 4) + col];
}

// One thread makes each row.
__global__ void odd_pooling(const float* x, float* y, int rows, int cols) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows / 2 || blockIdx.x || threadIdx.x) return;
  x += 2 * row * cols;
  for (int col = 0; col < cols / 2; ++col, x += 2)
    y[row * (cols / 2) + col] = (x[0] + x[1] + x[cols] + x[cols + 1]) * 0.25f;
}

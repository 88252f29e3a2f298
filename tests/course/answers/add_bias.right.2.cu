// Moves the pointers to the row.
__global__ void add_bias(const float* x, const float* bias, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  x += (size_t)row * cols, y += (size_t)row * cols;
  if (col < cols) y[col] = x[col] + bias[col];
}

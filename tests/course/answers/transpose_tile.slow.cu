// Moves the scatter to the loads.
__global__ void transpose_tile(const float* x, float* y, int rows, int cols) {
  int first_row = blockIdx.y * 32, first_col = blockIdx.x * 32, t = threadIdx.x;
  for (int i = threadIdx.y; i < 32; i += 8) {
    int row = first_row + t, col = first_col + i;
    if (row < rows && col < cols) y[col * rows + row] = x[row * cols + col];
  }
}

// Takes the pitch for a count of elements.
__global__ void pitched_rows(const float* x, float* y, int rows, int cols, size_t pitch) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) y[row * cols + col] = x[row * pitch + col];
}

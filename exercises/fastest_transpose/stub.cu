// block = 32, 8
// grid = ceil(cols / 32), ceil(rows / 32)
__global__ void fastest_transpose(const float* x, float* y, int rows, int cols) {
  int top = blockIdx.y * 32, col = blockIdx.x * 32 + threadIdx.x;
  for (int row = top + threadIdx.y; row < top + 32; row += blockDim.y)
    if (row < rows && col < cols) y[col * rows + row] = x[row * cols + col];
}

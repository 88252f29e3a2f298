// Steps between rows by the wrong size.
__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) y[row * rows + col] = factors[row] * x[row * rows + col];
}

// Guards only the flat index.
__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row * cols + col < rows * cols)
    y[row * cols + col] = factors[row] * x[row * cols + col];
}

// threadIdx.x runs along a row, so that a warp touches neighbouring addresses.

__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) y[row * cols + col] = factors[row] * x[row * cols + col];
}

// Strides along both axes, so any grid would do.
__global__ void add_bias(const float* x, const float* bias, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  for (int r = row; r < rows; r += gridDim.y * blockDim.y)
    for (int c = col; c < cols; c += gridDim.x * blockDim.x) y[r * cols + c] = x[r * cols + c] + bias[c];
}

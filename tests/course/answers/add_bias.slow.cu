// One thread takes each row.
__global__ void add_bias(const float* x, const float* bias, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col == 0)
    for (int c = 0; c < cols; ++c) y[row * cols + c] = x[row * cols + c] + bias[c];
}

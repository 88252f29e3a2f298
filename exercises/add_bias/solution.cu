// A row is `cols` floats long, so that is the step from one row to the next, and the limit of a column.

__global__ void add_bias(const float* x, const float* bias, float* y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) y[row * cols + col] = x[row * cols + col] + bias[col];
}

// y = a x, with a thread for each output.

__global__ void matvec(const float* a, const float* x, float* y, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  y[row] = 0.0f;
  for (int col = 0; col < cols; ++col) y[row] += a[row * cols + col] * x[col];
}

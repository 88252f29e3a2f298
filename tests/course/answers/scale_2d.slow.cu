// One thread to a row.
__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (blockIdx.x > 0 || threadIdx.x > 0 || row >= rows) return;
  for (int i = row * cols; i < (row + 1) * cols; ++i) y[i] = factors[row] * x[i];
}

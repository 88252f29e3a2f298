// block = 128
// grid = ceil(rows / block.x)
__global__ void fastest_softmax(const float* x, float* y, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  x += row * cols, y += row * cols;
  float largest = -INFINITY, sum = 0.0f;
  for (int col = 0; col < cols; ++col) largest = fmaxf(largest, x[col]);
  for (int col = 0; col < cols; ++col) sum += expf(x[col] - largest);
  for (int col = 0; col < cols; ++col) y[col] = expf(x[col] - largest) / sum;
}

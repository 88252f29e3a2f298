// With no sum to share, a warp takes a row of outputs. It keeps the row's factor in a
// register and walks along, so the division is gone.
//
// Slower where rows are few and long: there are too few warps, and each waits for a
// load of y before every store.

__global__ void outer(const float* x, const float* y, float* a, int rows, int cols) {
  int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  a += row * cols;
  float factor = x[row];
  for (int col = lane; col < cols; col += 32) a[col] = factor * y[col];
}

// One thread to a column, with no atomics.
__global__ void column_sums(const float* x, float* sums, int rows, int cols) {
  int col = blockIdx.x * 32 + threadIdx.x;
  if (col >= cols || threadIdx.y > 0) return;
  float sum = 0.0f;
  for (int row = rows - 1; row >= 0; --row) sum += x[row * cols + col];
  sums[col] = sum;
}

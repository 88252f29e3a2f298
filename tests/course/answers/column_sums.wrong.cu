// Changes the column's index but not the row's.
__global__ void column_sums(const float* x, float* sums, int rows, int cols) {
  int col = blockIdx.x * 32 + threadIdx.x;
  if (col >= cols) return;
  float sum = 0.0f;
  for (int row = threadIdx.x; row < rows; row += 32) sum += x[row * cols + col];
  atomicAdd(&sums[col], sum);  // 32 threads share this column
}

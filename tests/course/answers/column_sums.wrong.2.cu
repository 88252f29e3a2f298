// Coalesces by reading the matrix as if it were column-major.
__global__ void column_sums(const float* x, float* sums, int rows, int cols) {
  int col = blockIdx.x * 32 + threadIdx.y;
  if (col >= cols) return;
  float sum = 0.0f;
  for (int row = threadIdx.x; row < rows; row += 32) sum += x[col * rows + row];
  atomicAdd(&sums[col], sum);  // 32 threads share this column
}

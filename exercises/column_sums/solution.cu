// A warp's threads differ in threadIdx.x. With that as the column, a warp reads 32
// neighbouring floats of one row: 4 sectors, where a piece of a column takes 32.

__global__ void column_sums(const float* x, float* sums, int rows, int cols) {
  int col = blockIdx.x * 32 + threadIdx.x;
  if (col >= cols) return;
  float sum = 0.0f;
  for (int row = threadIdx.y; row < rows; row += 32) sum += x[row * cols + col];
  atomicAdd(&sums[col], sum);  // 32 threads share this column
}

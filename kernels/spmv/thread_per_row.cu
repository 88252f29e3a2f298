// A row's nonzeros lie from starts[row] up to starts[row + 1], and a thread walks them. Its
// neighbours are elsewhere in the arrays, and the whole warp waits for its longest row.

__global__ void spmv(const int* starts, const int* columns, const float* values, const float* x,
                     float* y, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}

// A compressed-row sparse product with eight lanes to a row.
__global__ void spmv(const int* starts, const int* columns, const float* values, const float* x, float* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 8, part = threadIdx.x % 8;
  float sum = 0;
  for (int i = starts[row] + part; i < starts[row + 1]; i += 8) sum = fmaf(values[i], x[columns[i]], sum);
  for (int gap = 4; gap > 0; gap /= 2) sum += __shfl_down_sync(0xffffffff, sum, gap, 8);
  if (part == 0) y[row] = sum;
}

// Shuffles of its own, and the row's bounds read once.
__global__ void sparse_rows(const int* starts, const int* columns, const float* values, const float* x,
                            float* y, int rows) {
  int row = 4 * blockIdx.x + (threadIdx.x >> 5), lane = threadIdx.x & 31;
  if (row >= rows) return;
  int begin = starts[row], end = starts[row + 1];
  float sum = 0;
  for (int i = begin + lane; i < end; i += 32) sum = fmaf(values[i], x[columns[i]], sum);
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(0xffffffff, sum, distance);
  if (lane == 0) y[row] = sum;
}

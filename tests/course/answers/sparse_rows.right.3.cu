// The lanes' sums meet in shared memory, by atomics.
__global__ void sparse_rows(const int* starts, const int* columns, const float* values, const float* x,
                            float* y, int rows) {
  __shared__ float totals[4];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, row = 4 * blockIdx.x + warp;
  if (lane == 0) totals[warp] = 0.0f;
  __syncthreads();
  float sum = 0.0f;
  if (row < rows)
    for (int i = starts[row] + lane, end = starts[row + 1]; i < end; i += 32) sum += values[i] * x[columns[i]];
  atomicAdd(&totals[warp], sum);
  __syncthreads();
  if (lane == 0 && row < rows) y[row] = totals[warp];
}

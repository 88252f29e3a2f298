// The turn from rows to columns happens in shared memory, so that a warp both reads and
// writes along a row of global memory. The spare column avoids bank conflicts.

__global__ void transpose_tile(const float* x, float* y, int rows, int cols) {
  __shared__ float tile[32][33];
  int first_row = blockIdx.y * 32, first_col = blockIdx.x * 32, t = threadIdx.x;
  for (int i = threadIdx.y; i < 32; i += 8)
    if (first_row + i < rows && first_col + t < cols)
      tile[i][t] = x[(first_row + i) * cols + first_col + t];
  __syncthreads();
  for (int i = threadIdx.y; i < 32; i += 8)
    if (first_col + i < cols && first_row + t < rows)
      y[(first_col + i) * rows + first_row + t] = tile[t][i];
}

// The square is turned round in shared memory, so that reads and writes both coalesce.
// But a column of a 32-wide tile lies in one bank, and a warp reads it in 32 turns.
//
// Slower on a matrix too small to be limited by memory, where it only adds a barrier.

__global__ void transpose(const float* x, float* y, int rows, int cols) {
  __shared__ float tile[TILE][TILE];
  int first_row = blockIdx.y * TILE, first_col = blockIdx.x * TILE, t = threadIdx.x;
  for (int i = threadIdx.y; i < TILE; i += blockDim.y)
    if (first_row + i < rows && first_col + t < cols)
      tile[i][t] = x[(first_row + i) * cols + first_col + t];
  __syncthreads();
  for (int i = threadIdx.y; i < TILE; i += blockDim.y)
    if (first_col + i < cols && first_row + t < rows)
      y[(first_col + i) * rows + first_row + t] = tile[t][i];
}

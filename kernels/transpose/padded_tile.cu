// One unused column shifts each row of the tile along by one bank. A column now lies in
// 32 different banks, and a warp reads it in a single turn.

__global__ void transpose(const float* x, float* y, int rows, int cols) {
  __shared__ float tile[TILE][TILE + 1];
  int first_row = blockIdx.y * TILE, first_col = blockIdx.x * TILE, t = threadIdx.x;
  for (int i = threadIdx.y; i < TILE; i += blockDim.y)
    if (first_row + i < rows && first_col + t < cols)
      tile[i][t] = x[(first_row + i) * cols + first_col + t];
  __syncthreads();
  for (int i = threadIdx.y; i < TILE; i += blockDim.y)
    if (first_col + i < cols && first_row + t < rows)
      y[(first_col + i) * rows + first_row + t] = tile[t][i];
}

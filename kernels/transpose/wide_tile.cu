// A tile of 64, in loops of a fixed length. The compiler can then start all of a thread's
// eight loads before it waits for one, and memory sees runs of 256 bytes.

constexpr int SIDE = 64, ROWS_AT_ONCE = 8;

__global__ void transpose(const float* __restrict__ x, float* __restrict__ y,
                          int rows, int cols) {
  __shared__ float tile[SIDE][SIDE + 1];
  int first_row = blockIdx.x * SIDE, first_col = blockIdx.y * SIDE, t = threadIdx.x;
#pragma unroll
  for (int step = 0; step < SIDE; step += ROWS_AT_ONCE) {
    int i = step + threadIdx.y;
    bool inside = first_row + i < rows && first_col + t < cols;
    tile[i][t] = inside ? x[(first_row + i) * cols + first_col + t] : 0.0f;
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < SIDE; step += ROWS_AT_ONCE) {
    int i = step + threadIdx.y;
    if (first_col + i < cols && first_row + t < rows)
      y[(first_col + i) * rows + first_row + t] = tile[t][i];
  }
}

// Tiles of 64.
// block = SIDE, ROWS_AT_ONCE
// grid = ceil(cols / SIDE), ceil(rows / SIDE)
constexpr int SIDE = 64, ROWS_AT_ONCE = 8;

__global__ void fastest_transpose(const float* x, float* y, int rows, int cols) {
  __shared__ float tile[SIDE][SIDE + 1];
  int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE, t = threadIdx.x;
#pragma unroll
  for (int step = 0; step < SIDE; step += ROWS_AT_ONCE) {
    int i = step + threadIdx.y;
    tile[i][t] = x[min(top + i, rows - 1) * cols + min(left + t, cols - 1)];
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < SIDE; step += ROWS_AT_ONCE) {
    int i = step + threadIdx.y;
    if (left + i < cols && top + t < rows) y[(left + i) * rows + top + t] = tile[t][i];
  }
}

// Sets its launch by macros, and loads zero outside the matrix.
// block = SIDE, ROWS_AT_ONCE
// grid = ceil(cols / SIDE), ceil(rows / SIDE)
#define SIDE 64
#define ROWS_AT_ONCE (SIDE / 8)

__global__ void fastest_transpose(const float* x, float* y, int rows, int cols) {
  __shared__ float tile[SIDE][SIDE + 1];
  int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE, t = threadIdx.x;
#pragma unroll
  for (int step = 0; step < SIDE; step += ROWS_AT_ONCE) {
    int i = step + threadIdx.y;
    tile[i][t] = top + i < rows && left + t < cols ? x[(top + i) * cols + left + t] : 0.0f;
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < SIDE; step += ROWS_AT_ONCE) {
    int i = step + threadIdx.y;
    if (left + i < cols && top + t < rows) y[(left + i) * rows + top + t] = tile[t][i];
  }
}

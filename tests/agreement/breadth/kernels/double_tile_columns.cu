// Doubles are written to a shared tile by rows and read by columns.
__global__ void transpose(const double* x, double* y) {
  __shared__ double tile[16][16];
  int col = threadIdx.x, row = threadIdx.y;
  tile[row][col] = x[16 * row + col];
  __syncthreads();
  y[16 * row + col] = tile[col][row];
}

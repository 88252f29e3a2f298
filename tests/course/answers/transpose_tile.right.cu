// Goes through a strip of 8 rows four times, and leaves its bank conflicts. Eight lanes store each sector of y.
__global__ void transpose_tile(const float* x, float* y, int rows, int cols) {
  __shared__ float strip[8 * 32];
  const int flat = 32 * threadIdx.y + threadIdx.x, end = min(rows, 32 * (int)blockIdx.y + 32);
  const int reads = 32 * blockIdx.x + threadIdx.x, writes = 32 * blockIdx.x + flat / 8;
  int top = 32 * blockIdx.y;
  do {
    strip[flat] = reads < cols && top + threadIdx.y < end ? x[reads + cols * (top + threadIdx.y)] : 0;
    __syncthreads();
    if (writes < cols && top + flat % 8 < end) y[rows * writes + top + flat % 8] = strip[flat % 8 * 32 + flat / 8];
    __syncthreads();
  } while ((top += 8) < end);
}

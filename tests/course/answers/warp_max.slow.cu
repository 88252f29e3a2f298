// Every lane scans the whole row.
__global__ void warp_max(const float* x, float* largest, int rows, int cols) {
  int row = blockIdx.x * 4 + threadIdx.x / 32;
  if (row >= rows) return;
  float best = x[row * cols];
  for (int col = 1; col < cols; ++col) best = fmaxf(best, x[row * cols + col]);
  if (threadIdx.x % 32 == 0) largest[row] = best;
}

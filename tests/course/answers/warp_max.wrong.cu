// Starts from zero.
__global__ void warp_max(const float* x, float* largest, int rows, int cols) {
  int row = blockIdx.x * 4 + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;  // a whole warp leaves, so no shuffle misses a lane
  float best = 0.0f;
  for (int col = lane; col < cols; col += 32) best = fmaxf(best, x[row * cols + col]);
  for (int distance = 16; distance > 0; distance /= 2)
    best = fmaxf(best, __shfl_down_sync(0xffffffff, best, distance));
  if (lane == 0) largest[row] = best;
}

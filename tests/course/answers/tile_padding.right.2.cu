// No tile: a warp scans each row by shuffles.
__global__ void tile_padding(const float* x, float* y, int rows) {
  const int lane = threadIdx.x % 32, first = blockIdx.x * 64, end = min(rows, first + 64);
  for (int row = first + threadIdx.x / 32; row < end; row += 2) {
    float total = x[row * 32 + lane];
    for (int d = 1; d < 32; d *= 2) {
      float before = __shfl_up_sync(0xffffffff, total, d);
      if (lane >= d) total += before;
    }
    y[row * 32 + lane] = total;
  }
}

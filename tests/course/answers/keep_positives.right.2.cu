// No shared memory: the first warp walks the row alone, and carries the count from one scan by shuffles to the next.
__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  const int lane = threadIdx.x;
  if (lane >= 32) return;
  x += blockIdx.x * cols, kept += blockIdx.x * cols;
  int so_far = 0;
  for (int base = 0; base < cols; base += 64) {
    const int col = base + 2 * lane;
    const float one = col < cols ? x[col] : 0, other = col + 1 < cols ? x[col + 1] : 0;
    int end = (one > 0) + (other > 0);
    for (int reach = 1; reach < 32; reach <<= 1) end += __shfl_up_sync(~0u, end, reach) * (lane >= reach);
    int place = so_far + end;
    if (other > 0) kept[--place] = other;
    if (one > 0) kept[--place] = one;
    so_far += __shfl_sync(~0u, end, 31);
  }
  if (lane == 0) counts[blockIdx.x] = so_far;
}

// Each lane counts the keys that belong before its own.
__global__ void warp_sort(const int* x, int* y, int cols) {
  int lane = threadIdx.x, key = lane < cols ? x[blockIdx.x * cols + lane] : 256, place = 0;
  for (int other = 0; other < 32; ++other) {
    int theirs = __shfl_sync(0xffffffff, key, other);
    place += theirs < key || (theirs == key && other < lane);
  }
  if (lane < cols) y[blockIdx.x * cols + place] = key;
}

// A bitonic network of shuffles.
__global__ void warp_sort(const int* x, int* y, int cols) {
  int lane = threadIdx.x, key = lane < cols ? x[blockIdx.x * cols + lane] : 1000;
  for (int size = 2; size <= 32; size *= 2)
    for (int distance = size / 2; distance; distance /= 2) {
      int other = __shfl_xor_sync(0xffffffff, key, distance);
      key = !(lane & size) == !(lane & distance) ? min(key, other) : max(key, other);
    }
  if (lane < cols) y[blockIdx.x * cols + lane] = key;
}

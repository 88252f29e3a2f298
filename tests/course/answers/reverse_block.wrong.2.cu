// Drops the tile, which moves the race to global memory.
__global__ void reverse_block(float* x, int n) {
  int t = threadIdx.x, first = blockIdx.x * 256, count = min(256, n - first);
  if (t < count) x[first + t] = x[first + count - 1 - t];
}

// One thread resets a counter with a plain store while other warps add to it atomically.
__global__ void count(const int* x, int* total) {
  if (threadIdx.x == 0) *total = 0;  // fault
  atomicAdd(total, x[threadIdx.x]);  // fault
}

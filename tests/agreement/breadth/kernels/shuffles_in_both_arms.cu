// Shuffles in both arms of a branch: first under separate masks, then meeting across the arms.
__global__ void arms(const int* x, int* out) {
  int t = threadIdx.x, value = x[t];
  unsigned chosen = __ballot_sync(0xffffffff, value & 1);
  if (value & 1) {
    out[t] = 3 * __shfl_sync(chosen, value, __ffs(chosen) - 1);
  } else {
    out[t] = __shfl_sync(~chosen, value, 31 - __clz(~chosen)) - t;
  }
  if (t % 32 < 16) {
    out[64 + t] = __shfl_xor_sync(0xffffffff, value * 5, 16) + 1;
  } else {
    out[64 + t] = __shfl_xor_sync(0xffffffff, value - 9, 16) * 2;
  }
}

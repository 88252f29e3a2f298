// Two parts of a warp exchange values through shared memory, each under its own mask.
__global__ void exchange(const int* x, int* out) {
  __shared__ int slots[64];
  int t = threadIdx.x, lane = t % 32, first = t - lane, value = x[t];
  if (lane < 12) {
    for (int round = 0; round < 3; ++round) {
      slots[t] = value;
      __syncwarp(0x00000fff);
      value += slots[first + (lane + 1) % 12];
      __syncwarp(0x00000fff);
    }
  } else {
    slots[t] = value;
    __syncwarp(0xfffff000);
    value -= slots[first + 43 - lane];
  }
  out[t] = value;
}

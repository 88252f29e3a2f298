// Sound: one warp polls a global mailbox that another fills, and both accesses are volatile.
__global__ void poll(const int* x, volatile int* mailbox, int* y) {
  int lane = threadIdx.x % 32;
  if (threadIdx.x >= 32) {
    mailbox[lane] = x[lane] | 1;
    return;
  }
  int value;
  do value = mailbox[31 - lane];
  while (value == 0);
  y[lane] = value;
}

// A producer warp hands batches to a consumer warp through named barriers, while a third warp stays out.
__global__ void hand_over(const int* x, int* out, int batches) {
  __shared__ int mailbox[32];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, total = 0;
  for (int batch = 0; batch < batches; ++batch) {
    if (warp == 0) {
      if (batch > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      mailbox[lane] = x[32 * batch + lane];
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (warp == 1) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      total = 3 * total + mailbox[31 - lane];
      if (batch + 1 < batches) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  __syncthreads();
  out[threadIdx.x] = total + mailbox[lane];
}

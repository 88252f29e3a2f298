// One warp does it all: eight values a lane, then shuffles.
__global__ void block_sum(const float* __restrict__ x, float* __restrict__ sums, int n) {
  if (threadIdx.x >= warpSize) return;
  const int end = min(n, (int)(blockIdx.x + 1) * 256);
  float sum = 0.0f;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < end; i += warpSize) sum += x[i];
  for (int d = warpSize / 2; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

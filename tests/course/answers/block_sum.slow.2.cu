// A tree whose busy threads are scattered over every warp.
__global__ void block_sum(const float* x, float* sums, int n) {
  __shared__ float partial[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  partial[t] = i < n ? x[i] : 0.0f;
  __syncthreads();
  for (int gap = 1; gap < 256; gap *= 2) {
    if (t % (2 * gap) == 0) partial[t] += partial[t + gap];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}

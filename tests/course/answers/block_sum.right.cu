// Shuffles, and one shared atomic for each warp.
__global__ void block_sum(const float* x, float* sums, int n) {
  __shared__ float total;
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  if (t == 0) total = 0.0f;
  __syncthreads();
  float sum = i < n ? x[i] : 0.0f;
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (t % 32 == 0) atomicAdd(&total, sum);
  __syncthreads();
  if (t == 0) sums[blockIdx.x] = total;
}

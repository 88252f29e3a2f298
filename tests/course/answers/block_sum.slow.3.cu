// An atomic for each value.
__global__ void block_sum(const float* x, float* sums, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (threadIdx.x == 0) sums[blockIdx.x] = 0.0f;
  __syncthreads();
  if (i < n) atomicAdd(&sums[blockIdx.x], x[i]);
}

// The barrier does the counting, and each block makes one atomic.
__global__ void count_positives(const float* x, int* count, int n) {
  const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  const int in_block = __syncthreads_count(i < n && __ldg(x + i) > 0.0f);
  if (threadIdx.x == 0 && in_block > 0) atomicAdd(count, in_block);
}

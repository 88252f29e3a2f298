// Safe within a block, but the blocks still race.
__global__ void count_positives(const float* x, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int found = __syncthreads_count(i < n && x[i] > 0.0f);
  if (threadIdx.x == 0) *count += found;
}

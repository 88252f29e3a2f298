// Nothing stands in for a missing value: only threads that have one take part, and thread 0 looks through theirs.
__global__ void negative_max(const float* x, float* largest, int cols) {
  extern __shared__ float candidates[];
  const float *next = x + blockIdx.x * cols + threadIdx.x, *end = x + (blockIdx.x + 1) * cols;
  if (next < end) {
    float own = *next;
    while ((next += blockDim.x) < end) own = max(own, *next);
    candidates[threadIdx.x] = own;
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  int winner = 0;
  for (int other = min(cols, 128) - 1; other > 0; --other)
    if (candidates[other] > candidates[winner]) winner = other;
  largest[blockIdx.x] = candidates[winner];
}

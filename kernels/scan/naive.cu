// Each element adds the one 1, then 2, then 4 places before it (Hillis and Steele). It
// takes few rounds, but every thread adds in each: n log n additions for a job of n.
#include "common/scan_offsets.cuh"

__global__ void scan(const float* x, float* y, float* totals, int n) {
  __shared__ float values[BLOCK_SIZE];
  int t = threadIdx.x, i = blockIdx.x * BLOCK_SIZE + t;
  values[t] = i < n ? x[i] : 0.0f;
  for (int distance = 1; distance < BLOCK_SIZE; distance *= 2) {
    __syncthreads();
    float earlier = t >= distance ? values[t - distance] : 0.0f;
    __syncthreads();  // every read is done before any write
    values[t] += earlier;
  }
  if (i < n) y[i] = values[t];
  if (t == BLOCK_SIZE - 1) totals[blockIdx.x] = values[t];
}

// Each block pairs its values off in shared memory, in log2(BLOCK_SIZE) rounds, and no
// two threads contend. But the threads at work are spread over every warp, so each warp
// spends its instructions on a few lanes.
#include "common/reductions.cuh"

__global__ void reduce(const float* x, const float* y, Value* partials, int n) {
  __shared__ Value values[BLOCK_SIZE];
  int t = threadIdx.x;
  values[t] = term_at(x, y, blockIdx.x * BLOCK_SIZE + t, n);
  for (int distance = 1; distance < BLOCK_SIZE; distance *= 2) {
    __syncthreads();
    if (t % (2 * distance) == 0) values[t] = combine(values[t], values[t + distance]);
  }
  if (t == 0) partials[blockIdx.x] = values[0];
}

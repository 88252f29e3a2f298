// The same tree, folded in half each round. The threads at work are now neighbours, so
// whole warps drop out, and those that remain read neighbouring banks.
//
// On an H100 a sum gains only 2%: both trees spend their time at barriers.
#include "common/reductions.cuh"

__global__ void reduce(const float* x, const float* y, Value* partials, int n) {
  __shared__ Value values[BLOCK_SIZE];
  int t = threadIdx.x;
  values[t] = term_at(x, y, blockIdx.x * BLOCK_SIZE + t, n);
  for (int distance = BLOCK_SIZE / 2; distance > 0; distance /= 2) {
    __syncthreads();
    if (t < distance) values[t] = combine(values[t], values[t + distance]);
  }
  if (t == 0) partials[blockIdx.x] = values[0];
}

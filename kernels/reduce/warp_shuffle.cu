// The lanes of a warp read each other's registers, which needs neither shared memory
// nor a barrier. Only one value per warp is handed over, behind a single barrier.
#include "common/reductions.cuh"

__device__ Value fold_warp(Value value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value = combine(value, __shfl_down_sync(0xffffffff, value, distance));
  return value;
}

__global__ void reduce(const float* x, const float* y, Value* partials, int n) {
  constexpr int WARPS = BLOCK_SIZE / 32;
  __shared__ Value values[WARPS];
  int t = threadIdx.x;
  Value value = fold_warp(term_at(x, y, blockIdx.x * BLOCK_SIZE + t, n));
  if (t % 32 == 0) values[t / 32] = value;
  __syncthreads();
  if (t >= 32) return;
  value = fold_warp(t < WARPS ? values[t] : Reduction::identity());
  if (t == 0) partials[blockIdx.x] = value;
}

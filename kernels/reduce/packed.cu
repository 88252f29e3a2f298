// Just enough blocks to fill the card, each thread folding many packs in a register.
// The tree is then paid for once per thread, not per element, and the kernel spends its
// time on wide loads.
//
// Slower on a short array: a few threads loop while most of the card is idle.
#include "common/pack.cuh"
#include "common/reductions.cuh"

__global__ void reduce(const float* x, const float* y, Value* partials, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  int packs = n / PACK_SIZE;
  Value value = term_at(x, y, packs * PACK_SIZE + thread, n);  // the tail
  for (int p = thread; p < packs; p += threads) {
    Pack xs = reinterpret_cast<const Pack*>(x)[p];
    Pack ys = Reduction::USES_Y ? reinterpret_cast<const Pack*>(y)[p] : Pack{};
    for (int i = 0; i < PACK_SIZE; ++i) {
      Value term = Reduction::term(xs.values[i], ys.values[i], p * PACK_SIZE + i);
      value = combine(value, term);
    }
  }
  value = combine_block(value);
  if (threadIdx.x == 0) partials[blockIdx.x] = value;
}

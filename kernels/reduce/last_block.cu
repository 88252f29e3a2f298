// One launch in place of two. Each block publishes its result and takes a ticket, and the
// block that draws the last ticket joins them all. Large blocks keep the tickets few, and
// each thread has four packs on their way at once.
//
// Slower on a short array, where a few large blocks leave most of the card idle.
#include "common/pack.cuh"
#include "common/reductions.cuh"

constexpr int THREADS = 1024, IN_FLIGHT = 4;
__device__ unsigned tickets;  // the last ticket wraps it to zero, for the next launch

// atomicInc with the fences built in: whoever sees this ticket sees the writes before it.
__device__ bool drew_last_ticket() {
  unsigned ticket;
  asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(ticket) : "l"(&tickets), "r"(gridDim.x - 1) : "memory");
  return ticket == gridDim.x - 1;
}

__global__ void __launch_bounds__(THREADS)
reduce(const float* x, const float* y, Value* partials, Result* result, int n) {
  int packs = n / PACK_SIZE, start = blockIdx.x * IN_FLIGHT * THREADS + threadIdx.x;
  Value value = term_at(x, y, packs * PACK_SIZE + start, n);  // the tail
  for (int first = start; first < packs; first += gridDim.x * IN_FLIGHT * THREADS) {
    Pack xs[IN_FLIGHT] = {}, ys[IN_FLIGHT] = {};
    for (int turn = 0, p = first; turn < IN_FLIGHT; ++turn, p += THREADS) {
      if (p < packs) xs[turn] = reinterpret_cast<const Pack*>(x)[p];
      if (p < packs && Reduction::USES_Y) ys[turn] = reinterpret_cast<const Pack*>(y)[p];
    }
    for (int turn = 0, p = first; turn < IN_FLIGHT; ++turn, p += THREADS)
      for (int i = 0; i < PACK_SIZE; ++i) {
        Value term = Reduction::term(xs[turn].values[i], ys[turn].values[i], p * PACK_SIZE + i);
        value = combine(value, p < packs ? term : Reduction::identity());
      }
  }
  value = combine_block(value);

  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = value;
    is_last = drew_last_ticket();
  }
  __syncthreads();
  if (is_last) join(partials, result, gridDim.x);
}

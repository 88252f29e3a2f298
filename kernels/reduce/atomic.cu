// Every thread folds its element into one cell. Without the atomic that is a race; with
// it the answer is right, but the card serves the updates of one address in turn.
#include "common/reductions.cuh"

__global__ void start(Value* partials) { *partials = Reduction::identity(); }

__global__ void reduce(const float* x, const float* y, Value* partials, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) Reduction::combine_atomically(partials, term_at(x, y, i, n));
}

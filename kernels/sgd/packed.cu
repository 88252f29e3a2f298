// One thread per PACK_SIZE weights. The matrix is taken as one long row, so the length of
// its own rows does not matter: 785 is as good as 788. The tail goes one by one.
//
// Slower on a small layer, which has too few packs to occupy the card.
#include "common/pack.cuh"

__global__ void descend(float* w, const float* dw, float rate, int n) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * PACK_SIZE;
  if (first + PACK_SIZE <= n) {
    Pack weights = *reinterpret_cast<const Pack*>(w + first);
    Pack slopes = *reinterpret_cast<const Pack*>(dw + first);
    for (int i = 0; i < PACK_SIZE; ++i) weights.values[i] -= rate * slopes.values[i];
    *reinterpret_cast<Pack*>(w + first) = weights;
  } else {
    for (int i = first; i < n; ++i) w[i] -= rate * dw[i];
  }
}

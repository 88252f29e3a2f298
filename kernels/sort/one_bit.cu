// Thirty-two passes, from the lowest bit up. Each moves the keys with a 0 in front of those with
// a 1, and keeps their order otherwise, so the earlier passes' work survives.
constexpr int BITS = 1;
#include "common/radix.cuh"

__global__ void scatter(const int* from, int* to, const int* counts, const int* totals, int n,
                        int shift) {
  int first = blockIdx.x * TILE_KEYS + threadIdx.x * ROUNDS, end = min(n, first + ROUNDS);
  int zeros = 0;
  for (int i = first; i < end; ++i) zeros += !digit_of(from[i], shift);
  zeros = counts[blockIdx.x] + sum_before(zeros);
  for (int i = first; i < end; ++i) {
    if (digit_of(from[i], shift)) to[totals[0] + i - zeros] = from[i];
    else to[zeros++] = from[i];
  }
}

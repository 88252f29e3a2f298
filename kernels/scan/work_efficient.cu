// A tree adds pairs up, and then hands the partial sums back down (Brent and Kung): 2n
// additions in all, by half as many threads, with whole warps resting in most rounds.
//
// Slower all the same. A card has additions to spare; what it waits for is barriers,
// and this has twice as many rounds.
#include "common/scan_offsets.cuh"

constexpr int SECTION = 2 * BLOCK_SIZE;

// The tree's strides are powers of two. A gap after every 32 keeps them off one bank.
__device__ int spaced(int i) { return i + i / 32; }

__global__ void scan(const float* x, float* y, float* totals, int n) {
  __shared__ float values[SECTION + SECTION / 32];
  int t = threadIdx.x, first = blockIdx.x * SECTION;
  for (int i = t; i < SECTION; i += BLOCK_SIZE)
    values[spaced(i)] = first + i < n ? x[first + i] : 0.0f;
  for (int distance = 1; distance < SECTION; distance *= 2) {
    __syncthreads();
    int i = (t + 1) * 2 * distance - 1;
    if (i < SECTION) values[spaced(i)] += values[spaced(i - distance)];
  }
  for (int distance = SECTION / 4; distance > 0; distance /= 2) {
    __syncthreads();
    int i = (t + 1) * 2 * distance - 1;
    if (i + distance < SECTION) values[spaced(i + distance)] += values[spaced(i)];
  }
  __syncthreads();
  for (int i = t; i < SECTION; i += BLOCK_SIZE)
    if (first + i < n) y[first + i] = values[spaced(i)];
  if (t == 0) totals[blockIdx.x] = values[spaced(SECTION - 1)];
}

// The tile is put in order in shared memory first. Keys with the same digit then leave from
// neighbouring lanes, so that the stores fall into a few runs where each had its own sector.
constexpr int BITS = 8;
#include "common/radix.cuh"

__global__ void scatter(const int* from, int* to, const int* counts, const int* totals, int n,
                        int shift) {
  __shared__ int places[WARPS][DIGITS], staged[TILE_KEYS], moves[DIGITS];
  int t = threadIdx.x, lane = t % 32, warp = t / 32, keys[ROUNDS], ranks[ROUNDS];
  int first = blockIdx.x * TILE_KEYS + warp * 32 * ROUNDS + lane;
  for (auto& of_warp : places) of_warp[t] = 0;
  // The largest key stands in for those past the end, and so is ranked last.
  for (int i = 0; i < ROUNDS; ++i) keys[i] = first + 32 * i < n ? from[first + 32 * i] : 0x7fffffff;
  __syncthreads();

#pragma unroll
  for (int i = 0; i < ROUNDS; ++i) {
    int digit = digit_of(keys[i], shift);
    unsigned alike = 0xffffffff;
    for (int bit = 0; bit < BITS; ++bit)
      alike &= __ballot_sync(0xffffffff, digit >> bit & 1) ^ (digit >> bit & 1) - 1;
    ranks[i] = places[warp][digit] + __popc(alike & (1u << lane) - 1);
    __syncwarp();
    if (alike >> lane == 1) places[warp][digit] = ranks[i] + 1;
    __syncwarp();
  }

  // A thread to a digit: where its keys begin in the tile, and how far they move from there.
  int goal = sum_before(totals[t]) + counts[t * gridDim.x + blockIdx.x], in_tile = 0;
  for (auto& of_warp : places) in_tile += of_warp[t];
  int place = sum_before(in_tile);
  moves[t] = goal - place;
  for (auto& of_warp : places) {
    int own = of_warp[t];
    of_warp[t] = place;
    place += own;
  }
  __syncthreads();
  for (int i = 0; i < ROUNDS; ++i)
    staged[places[warp][digit_of(keys[i], shift)] + ranks[i]] = keys[i];
  __syncthreads();
  for (int i = t; i < TILE_KEYS; i += THREADS)
    if (blockIdx.x * TILE_KEYS + i < n) to[moves[digit_of(staged[i], shift)] + i] = staged[i];
}

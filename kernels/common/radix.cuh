// What a pass of a radix sort needs before it moves any key: how many keys with each digit lie
// in the tiles before each tile. The file that includes this says how many BITS a digit has.
#pragma once

constexpr int DIGITS = 1 << BITS, THREADS = 256, WARPS = THREADS / 32;
constexpr int ROUNDS = 8, TILE_KEYS = THREADS * ROUNDS;

// With its sign flipped, an int has the order of its bits.
__device__ inline int digit_of(int key, int shift) {
  return (key ^ 0x80000000u) >> shift & (DIGITS - 1);
}

// The sum of the values of the threads before this one.
__device__ inline int sum_before(int value) {
  __shared__ int of_warp[WARPS];
  int so_far = value, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int distance = 1; distance < 32; distance *= 2) {
    int earlier = __shfl_up_sync(0xffffffff, so_far, distance);
    if (lane >= distance) so_far += earlier;
  }
  if (lane == 31) of_warp[warp] = so_far;
  __syncthreads();
  for (int i = 0; i < WARPS; ++i) so_far += i < warp ? of_warp[i] : 0;
  __syncthreads();  // so that the next call may overwrite of_warp
  return so_far - value;
}

__global__ void count(const int* from, int* counts, int n, int shift) {
  __shared__ int own[DIGITS];
  if (threadIdx.x < DIGITS) own[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll
  for (int round = 0; round < ROUNDS; ++round)
    if (int i = blockIdx.x * TILE_KEYS + round * THREADS + threadIdx.x; i < n)
      atomicAdd(&own[digit_of(from[i], shift)], 1);
  __syncthreads();
  if (threadIdx.x < DIGITS) counts[threadIdx.x * gridDim.x + blockIdx.x] = own[threadIdx.x];
}

// A block to a digit. Each count becomes the sum of those before it.
__global__ void accumulate(int* counts, int* totals, int tiles) {
  counts += blockIdx.x * tiles;
  int share = (tiles + THREADS - 1) / THREADS, sum = 0;
  int first = threadIdx.x * share, end = min(tiles, first + share);
  for (int i = first; i < end; ++i) sum += counts[i];
  sum = sum_before(sum);
  for (int i = first; i < end; ++i) {
    int own = counts[i];
    counts[i] = sum;
    sum += own;
  }
  if (threadIdx.x == THREADS - 1) totals[blockIdx.x] = sum;
}

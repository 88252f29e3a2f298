// The array crosses the bus once each way. A block publishes its tile's total, and then looks
// back over the tiles before it, adding their totals until it meets one that already knows the
// sum of everything up to itself.
#include "common/block_reduce.cuh"
#include "common/ragged_pack.cuh"

constexpr int WARPS = BLOCK_SIZE / 32, ROUNDS = 32 / PACK_SIZE, STEP = 32 * PACK_SIZE;

// A tile's state and its sum share 64 bits, so that neither can be seen without the other.
using Status = unsigned long long;
enum State : Status { PENDING, OWN_TOTAL = 1ull << 32, WHOLE_SUM = 2ull << 32 };

// Each has a cache line to itself. Packed together, they would all be polled in one place.
struct alignas(128) Line {
  Status status;
};

// The status after the last tile's counts the tickets.
__global__ void clear(Line* statuses, int tiles) {
  int tile = blockIdx.x * blockDim.x + threadIdx.x;
  if (tile <= tiles) statuses[tile].status = PENDING;
}

__device__ float scan_warp(float value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    float earlier = __shfl_up_sync(0xffffffff, value, distance);
    if (threadIdx.x % 32 >= distance) value += earlier;
  }
  return value;
}

// The sum of all the tiles before this one. A warp looks at 32 of them at a time.
__device__ float look_back(const volatile Line* statuses, int tile) {
  float sum = 0.0f;
  for (int lane = threadIdx.x, other = tile - 1 - lane;; other -= 32) {
    Status status = WHOLE_SUM;
    if (other >= 0)
      while ((status = statuses[other].status) == PENDING) {}
    unsigned whole = __ballot_sync(0xffffffff, status >= WHOLE_SUM);
    if (!whole || lane < __ffs(whole)) sum += __uint_as_float(unsigned(status));
    if (whole) return warp_reduce(sum, Add());
  }
}

__global__ void __launch_bounds__(BLOCK_SIZE)
scan(const float* x, float* y, Line* statuses, int n, int tiles) {
  __shared__ float of_warp[WARPS];
  __shared__ int tile;
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  // Blocks start in no set order. With tickets, whoever is waited for is already running.
  if (threadIdx.x == 0) tile = atomicAdd(&statuses[tiles].status, 1);
  __syncthreads();

  int first = (tile * WARPS + warp) * ROUNDS * STEP + lane * PACK_SIZE;
  Pack packs[ROUNDS];
  float total = 0.0f;
#pragma unroll
  for (int i = 0; i < ROUNDS; ++i) packs[i] = load_pack(x, first + i * STEP, n);
#pragma unroll
  for (Pack& pack : packs) {
    for (int i = 1; i < PACK_SIZE; ++i) pack.values[i] += pack.values[i - 1];
    float so_far = scan_warp(pack.values[PACK_SIZE - 1]);
    float lanes = __shfl_up_sync(0xffffffff, so_far, 1);
    for (float& value : pack.values) value += total + (lane ? lanes : 0.0f);
    total += __shfl_sync(0xffffffff, so_far, 31);
  }
  if (lane == 0) of_warp[warp] = total;
  __syncthreads();

  if (warp == 0) {
    float so_far = scan_warp(lane < WARPS ? of_warp[lane] : 0.0f);
    volatile Status* own = &statuses[tile].status;
    if (lane == 31) *own = OWN_TOTAL | __float_as_uint(so_far);
    float before = look_back(statuses, tile), warps = __shfl_up_sync(0xffffffff, so_far, 1);
    if (lane == 31) *own = WHOLE_SUM | __float_as_uint(before + so_far);
    if (lane < WARPS) of_warp[lane] = before + (lane ? warps : 0.0f);
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < ROUNDS; ++i) {
    for (float& value : packs[i].values) value += of_warp[warp];
    store_pack(y, first + i * STEP, n, packs[i]);
  }
}

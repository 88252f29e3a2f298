// Each thread scans PACK_SIZE neighbours in its registers, which takes no barrier and no
// spare addition. Only the threads' totals are scanned together, by shuffles.
#include "common/ragged_pack.cuh"
#include "common/scan_offsets.cuh"

__device__ float scan_warp(float value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    float earlier = __shfl_up_sync(0xffffffff, value, distance);
    if (threadIdx.x % 32 >= distance) value += earlier;
  }
  return value;
}

__global__ void scan(const float* x, float* y, float* totals, int n) {
  __shared__ float of_warp[BLOCK_SIZE / 32];
  int t = threadIdx.x, lane = t % 32, warp = t / 32;
  int first = (blockIdx.x * BLOCK_SIZE + t) * PACK_SIZE;
  Pack pack = load_pack(x, first, n);
  for (int i = 1; i < PACK_SIZE; ++i) pack.values[i] += pack.values[i - 1];

  float so_far = scan_warp(pack.values[PACK_SIZE - 1]);
  if (lane == 31) of_warp[warp] = so_far;
  __syncthreads();
  float warps = scan_warp(lane < warp ? of_warp[lane] : 0.0f);
  float lanes = __shfl_up_sync(0xffffffff, so_far, 1);
  float offset = __shfl_sync(0xffffffff, warps, 31) + (lane ? lanes : 0.0f);

  for (float& value : pack.values) value += offset;
  store_pack(y, first, n, pack);
  if (t == BLOCK_SIZE - 1) totals[blockIdx.x] = pack.values[PACK_SIZE - 1];
}

// Few enough blocks that each thread folds many packs, so the tree and the atomic are seldom paid for.

// block = 256
// grid = min(ceil(n / 4096), 1024)
#include "common/block_reduce.cuh"

__global__ void fastest_sum(const float* x, float* total, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  float sum = thread < n % 4 ? x[n - 1 - thread] : 0.0f;
  for (int p = thread; p < n / 4; p += threads) {
    float4 pack = reinterpret_cast<const float4*>(x)[p];
    sum += pack.x + pack.y + pack.z + pack.w;
  }
  sum = block_reduce(sum, 0.0f, Add());
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

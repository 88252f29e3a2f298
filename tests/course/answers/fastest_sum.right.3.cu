// No shared memory: each warp has a stretch and an atomic of its own. Only the last stretch is guarded.
// block = 32, 4
// grid = ceil(n / (block.y * STRETCH))
constexpr int STRETCH = 4096;

__global__ void fastest_sum(const float* x, float* total, int n) {
  const int begin = STRETCH * (4 * blockIdx.x + threadIdx.y), left = n - begin;
  float4 four = {};
  if (left >= STRETCH) {
    const float4* next = (const float4*)(x + begin) + threadIdx.x;
#pragma unroll 16
    for (int round = 0; round < STRETCH / 128; ++round, next += 32)
      four = {four.x + next->x, four.y + next->y, four.z + next->z, four.w + next->w};
  } else {
    for (int i = threadIdx.x; i < left; i += 32) four.x += x[begin + i];
  }
  float own = (four.x + four.y) + (four.z + four.w);
  for (int reach = 1; reach < 32; reach *= 2) own += __shfl_up_sync(~0u, own, reach);
  if (threadIdx.x == 31 && left > 0) atomicAdd(total, own);
}

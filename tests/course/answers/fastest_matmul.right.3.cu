// Two stages of shared memory take turns, filled by asynchronous copies. With a transposed, both are read by packs.
// block = 256
// grid = ceil(n / 128), ceil(m / 128)
#include <cuda_pipeline.h>

struct alignas(16) Stage {
  float of_a[8][132], of_b[8][128];
};

__device__ void fetch(float* to, const float* from, bool exists) {
  if (exists) __pipeline_memcpy_async(to, from, 4);
  else *to = 0;
}

__device__ void unpack(float* eight, const float* line) {
  *(float4*)eight = *(const float4*)line;
  *(float4*)(eight + 4) = *(const float4*)(line + 64);
}

__global__ void __launch_bounds__(256, 2)
fastest_matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ Stage stages[2];
  const int t = threadIdx.x, row = 128 * blockIdx.y, col = 128 * blockIdx.x, down = t / 16 * 4, across = t % 16 * 4;
  auto fill = [&](Stage& stage, int depth) {
    for (int part = 0; part < 128; part += 32) {
      const int r = part + t / 8, j = part + t % 32;
      fetch(&stage.of_a[t % 8][r], a + min(row + r, m - 1) * k + depth + t % 8, depth + t % 8 < k);
      fetch(&stage.of_b[t / 32][j], b + (depth + t / 32) * n + min(col + j, n - 1), depth + t / 32 < k);
    }
    __pipeline_commit();
  };
  float out[64] = {};
  fill(stages[0], 0);
  for (int next = 8, turn = 0; next < k + 8; next += 8, turn ^= 1) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (next < k) fill(stages[turn ^ 1], next);
#pragma unroll
    for (int p = 0; p < 8; ++p) {
      alignas(16) float u[8], v[8];
      unpack(u, stages[turn].of_a[p] + down);
      unpack(v, stages[turn].of_b[p] + across);
#pragma unroll
      for (int e = 0; e < 64; ++e) out[e] = fmaf(u[e / 8], v[e % 8], out[e]);
    }
  }
#pragma unroll
  for (int e = 0; e < 64; e += 4) {
    const int r = row + down + e / 32 * 64 + e / 8 % 4, j = col + across + e % 8 * 16;
    if (r >= m || j >= n) continue;
    if (n % 4 == 0) *(float4*)(c + r * n + j) = {out[e], out[e + 1], out[e + 2], out[e + 3]};
    else
      for (int i = 0; i < 4; ++i)
        if (j + i < n) c[r * n + j + i] = out[e + i];
  }
}

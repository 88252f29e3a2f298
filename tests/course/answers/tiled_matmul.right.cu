// Only b goes through shared memory, transposed and padded. A row of a stays in 16 lanes, which shuffle it round.
__global__ void tiled_matmul(const float* a, const float* b, float* c, int m, int n,
                             int k) {
  __shared__ float columns[16 * 17];
  const uint2 at = {16 * blockIdx.x + threadIdx.x, 16 * blockIdx.y + threadIdx.y};
  const float *across = a + min(at.y, m - 1) * k, *down = b + min(at.x, n - 1);
  float *column = columns + 17 * threadIdx.x, dot = 0;
  for (int left = k; left > 0; left -= 16, across += 16, down += 16 * n) {
    const float held = threadIdx.x < left ? across[threadIdx.x] : 0;
    __syncthreads();
    column[threadIdx.y] = threadIdx.y < left ? down[threadIdx.y * n] : 0;
    __syncthreads();
    for (int lane = 0; lane < 16; ++lane) dot = fmaf(__shfl_sync(~0u, held, lane, 16), column[lane], dot);
  }
  if (at.x < n && at.y < m) c[at.x + n * at.y] = dot;
}

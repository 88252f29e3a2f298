// Each thread keeps its 16 neighbours, and shared memory lies between them and the coalesced loads and stores.
__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  __shared__ float stretches[128][17];
  const int base = 2048 * blockIdx.x, count = min(n - base, 2048);
  for (int e = threadIdx.x; e < 2048; e += 128) stretches[e / 16][e % 16] = e < count ? x[base + e] - y[base + e] : 0;
  __syncthreads();
  for (float* own = stretches[threadIdx.x]; own < stretches[threadIdx.x] + 16; ++own) *own = max(*own, -*own);
  __syncthreads();
  for (int e = threadIdx.x; e < count; e += 128) gaps[base + e] = stretches[e / 16][e % 16];
}

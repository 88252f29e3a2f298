// A tree in dynamic shared memory down to one warp, which finishes by shuffles.
__global__ void block_sum(const float* x, float* sums, int n) {
  extern __shared__ float s[];
  const unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  s[t] = i < n ? x[i] : 0.0f;
  __syncthreads();
  for (unsigned width = blockDim.x / 2; width >= 32; width >>= 1) {
    if (t < width) s[t] += s[t + width];
    __syncthreads();
  }
  if (t >= 32) return;
  float sum = s[t];
  for (int mask = 1; mask < 32; mask <<= 1) sum += __shfl_xor_sync(0xffffffff, sum, mask);
  if (t == 0) sums[blockIdx.x] = sum;
}

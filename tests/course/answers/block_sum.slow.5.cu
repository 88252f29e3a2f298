// The old volatile last warp, with no __syncwarp.
__global__ void block_sum(const float* x, float* sums, int n) {
  volatile __shared__ float partial[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  partial[t] = i < n ? x[i] : 0.0f;
  __syncthreads();
  for (int half = 128; half > 32; half /= 2) {
    if (t < half) partial[t] += partial[t + half];
    __syncthreads();
  }
  if (t < 32) for (int h = 32; h > 0; h /= 2) partial[t] += partial[t + h];
  if (t == 0) sums[blockIdx.x] = partial[0];
}

// Thread 0 adds up the shared values alone.
__global__ void block_sum(const float* x, float* sums, int n) {
  __shared__ float partial[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  partial[t] = i < n ? x[i] : 0.0f;
  __syncthreads();
  if (t > 0) return;
  for (int j = 1; j < 256; ++j) partial[0] += partial[j];
  if (t == 0) sums[blockIdx.x] = partial[0];
}

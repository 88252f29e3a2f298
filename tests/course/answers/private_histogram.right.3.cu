// A block counts its own 2,048 values, so two bins fit in each shared word.
__global__ void private_histogram(const int* x, int* counts, int n, int bins) {
  __shared__ unsigned pairs[128];
  const int t = threadIdx.x, first = blockIdx.x * 2048, end = min(n, first + 2048);
  pairs[t] = 0;
  __syncthreads();
  for (int i = first + t; i < end; i += 128) {
    int bin = __ldg(x + i);
    atomicAdd(&pairs[bin % 128], bin < 128 ? 1u : 1u << 16);
  }
  __syncthreads();
  if (t < bins) atomicAdd(&counts[t], (int)(pairs[t] & 0xffff));
  if (t + 128 < bins) atomicAdd(&counts[t + 128], (int)(pairs[t] >> 16));
}

// Assumes a thread for every bin.
__global__ void private_histogram(const int* x, int* counts, int n, int bins) {
  __shared__ int own[256];
  if (int bin = threadIdx.x; bin < bins) own[bin] = 0;
  __syncthreads();
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) atomicAdd(&own[x[i]], 1);
  __syncthreads();
  if (int bin = threadIdx.x; bin < bins)
    atomicAdd(&counts[bin], own[bin]);
}

// Each block counts into bins of its own in shared memory, where only its own threads
// compete. Global memory then gets one add for each block and bin.

__global__ void private_histogram(const int* x, int* counts, int n, int bins) {
  __shared__ int own[256];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) atomicAdd(&own[x[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
    atomicAdd(&counts[bin], own[bin]);
}

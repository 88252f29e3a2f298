// Each block counts into bins of its own in shared memory, where atomics are fast and
// only its own threads compete. Global memory then gets one add per block and bin.

__global__ void clear(int* counts, int bins) {
  int bin = blockIdx.x * blockDim.x + threadIdx.x;
  if (bin < bins) counts[bin] = 0;
}

__global__ void histogram(const int* x, int* counts, int n, int bins) {
  extern __shared__ int own[];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads)
    if (x[i] >= 0 && x[i] < bins) atomicAdd(&own[x[i]], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x)
    if (own[bin]) atomicAdd(&counts[bin], own[bin]);
}

// Every element makes an atomic add in global memory. The card serves the updates of
// one address in turn, so the fewer the bins, the longer the queue.

__global__ void clear(int* counts, int bins) {
  int bin = blockIdx.x * blockDim.x + threadIdx.x;
  if (bin < bins) counts[bin] = 0;
}

__global__ void histogram(const int* x, int* counts, int n, int bins) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads)
    if (x[i] >= 0 && x[i] < bins) atomicAdd(&counts[x[i]], 1);
}

__global__ void private_histogram(const int* x, int* counts, int n, int bins) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) atomicAdd(&counts[x[i]], 1);
}

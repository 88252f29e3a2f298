// A round both reads and overwrites the array, so every thread must have read before any writes.

__global__ void find_roots(const int* parents, int* roots) {
  __shared__ int above[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  int ancestor = parents[i];
  for (int round = 0; round < 7; ++round) {
    above[t] = ancestor;
    __syncthreads();
    ancestor = above[ancestor];
    __syncthreads();
  }
  roots[i] = ancestor;
}

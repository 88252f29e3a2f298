// Stops once no thread has moved.
__global__ void find_roots(const int* parents, int* roots) {
  __shared__ int above[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  int ancestor = parents[i];
  for (int round = 0; round < 7; ++round) {
    above[t] = ancestor;
    __syncthreads();
    int before = ancestor;
    ancestor = above[ancestor];
    if (!__syncthreads_or(ancestor != before)) break;
  }
  roots[i] = ancestor;
}

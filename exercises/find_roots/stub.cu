__global__ void find_roots(const int* parents, int* roots) {
  __shared__ int above[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  above[t] = parents[i];
  for (int round = 0; round < 7; ++round) {
    __syncthreads();
    above[t] = above[above[t]];
  }
  roots[i] = above[t];
}

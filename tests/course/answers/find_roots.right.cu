// Splits the statement round a second barrier.
__global__ void find_roots(const int* parents, int* roots) {
  __shared__ int above[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  above[t] = parents[i];
  for (int round = 0; round < 7; ++round) {
    __syncthreads();
    int next = above[above[t]];
    __syncthreads();
    above[t] = next;
  }
  roots[i] = above[t];
}

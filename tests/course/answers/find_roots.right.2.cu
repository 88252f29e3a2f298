// Changes sides each round, and needs one barrier.
__global__ void find_roots(const int* parents, int* roots) {
  __shared__ int above[2][128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  int ancestor = parents[i];
  for (int round = 0; round < 7; ++round) {
    above[round % 2][t] = ancestor;
    __syncthreads();
    ancestor = above[round % 2][ancestor];
  }
  roots[i] = ancestor;
}

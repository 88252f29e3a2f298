// Climbs three links a round, and stops once every thread is at a root. The vote is the second barrier.
__global__ void find_roots(const int* parents, int* roots) {
  __shared__ int link[128];
  const size_t node = threadIdx.x + (size_t)blockDim.x * blockIdx.x;
  int top = __ldg(parents + node), below;
  do {
    link[threadIdx.x] = top;
    __syncthreads();
    below = link[top];
    top = link[below];
  } while (!__syncthreads_and(top == below));
  roots[node] = top;
}

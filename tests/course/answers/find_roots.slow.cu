// Every thread climbs alone, through global memory.
__global__ void find_roots(const int* parents, int* roots) {
  int first = blockIdx.x * 128, node = threadIdx.x;
  while (parents[first + node] != node) node = parents[first + node];
  roots[first + threadIdx.x] = node;
}

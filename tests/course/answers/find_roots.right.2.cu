// Each round has a table of its own, so nothing is overwritten, and one barrier is enough.
__global__ void find_roots(const int* parents, int* roots) {
  extern __shared__ unsigned char tables[];
  parents += 128 * blockIdx.x, roots += 128 * blockIdx.x;
  unsigned char reached = parents[threadIdx.x];
  for (unsigned char* table = tables; table != tables + 7 * 128; table += 128) {
    table[threadIdx.x] = reached;
    __syncthreads();
    reached = table[reached];
  }
  roots[threadIdx.x] = reached;
}

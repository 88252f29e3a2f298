// One level of a breadth-first search, in which threads compete to claim each neighbour.
__global__ void expand(const int* starts, const int* neighbours, const int* frontier, int* levels,
                       int* discovered, int frontier_size, int level) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= frontier_size) return;
  int vertex = frontier[i];
  for (int edge = starts[vertex]; edge < starts[vertex + 1]; ++edge)
    if (atomicCAS(&levels[neighbours[edge]], -1, level) == -1) atomicAdd(discovered, 1);
}

// An atomic sum starts from an output that nothing cleared.
__global__ void total(const int* x, int* sum) {
  atomicAdd(sum, x[threadIdx.x]);  // fault
}

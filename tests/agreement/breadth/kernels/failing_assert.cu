// One thread's index fails its assert.
#include <cassert>

__global__ void gather(const int* indices, int* y, int n) {
  int index = indices[threadIdx.x];
  assert(index < n);  // fault
  y[threadIdx.x] = index;
}

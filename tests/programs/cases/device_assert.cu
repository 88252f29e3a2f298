#include <cassert>
#include <cstdio>

__global__ void check(int n) {
  assert(threadIdx.x < n);  // assert
}

int main() {
  check<<<1, 4>>>(3);
  cudaError_t error = cudaDeviceSynchronize();
  printf("%d %s\n", error, cudaGetErrorString(error));
}

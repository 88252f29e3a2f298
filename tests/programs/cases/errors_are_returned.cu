#include <cstdio>

__global__ void nothing() {}

int main() {
  nothing<<<1, 2048>>>();  // launch
  printf("%s\n", cudaGetErrorName(cudaPeekAtLastError()));
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  printf("%s\n", cudaGetErrorName(cudaGetLastError()));
  void* memory;
  printf("%s\n", cudaGetErrorName(cudaMalloc(&memory, size_t(1) << 46)));
  cudaDeviceProp card;
  cudaGetDeviceProperties(&card, 0);
  printf("warp %d, block %d, shared %zu\n", card.warpSize, card.maxThreadsPerBlock, card.sharedMemPerBlock);
  return 7;
}

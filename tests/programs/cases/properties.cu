#include <cstdio>

__global__ void staged(float* x) {
  __shared__ float tile[8192];
  tile[threadIdx.x] = *x;
  __syncthreads();
  *x = tile[0];
}

int main() {
  cudaDeviceProp card;
  cudaGetDeviceProperties(&card, 0);
  printf("%d %d %d %d\n", card.multiProcessorCount, card.maxThreadsPerMultiProcessor, card.regsPerBlock, card.l2CacheSize);
  printf("%zu %zu %d\n", card.totalConstMem, card.sharedMemPerBlockOptin, card.maxGridSize[1]);
  int value, blocks, grid, block;
  cudaDeviceGetAttribute(&value, cudaDevAttrMaxBlockDimZ, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, staged, 128, 0);
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, staged);
  cudaFuncAttributes about;
  cudaFuncGetAttributes(&about, staged);
  printf("%d %d %d %d %zu\n", value, blocks, grid, block, about.sharedSizeBytes);
}

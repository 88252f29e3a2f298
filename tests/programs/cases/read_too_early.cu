#include <cstdio>

__global__ void number(int* y) { y[threadIdx.x] = threadIdx.x; }

int main() {
  int *y, *pinned;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&y, 128);
  cudaMallocHost(&pinned, 128);
  number<<<1, 32, 0, stream>>>(y);
  cudaMemcpyAsync(pinned, y, 128, cudaMemcpyDeviceToHost, stream);
  volatile int early = pinned[31];  // race
  cudaStreamSynchronize(stream);
  printf("%d\n", pinned[31] + 0 * early);
  cudaFreeHost(pinned);
  cudaFree(y);
}

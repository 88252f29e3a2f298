#include <cstdio>

__global__ void number(int* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = threadIdx.x;  // out-of-bounds
}

int main() {
  int n = 100, *y, last;
  cudaMalloc(&y, n);  // out-of-bounds
  number<<<1, 128>>>(y, n);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
  cudaMemcpy(&last, y + 24, sizeof last, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
  cudaFree(y);
}

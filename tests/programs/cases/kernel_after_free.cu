#include <cstdio>

__global__ void clear(int* x) { x[threadIdx.x] = 0; }  // out-of-bounds

int main() {
  int* x;
  cudaMalloc(&x, 64 << 20);
  cudaFree(x);
  clear<<<1, 32>>>(x);  // out-of-bounds
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

#include <cstdio>

__global__ void reverse(int* x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  x[threadIdx.x] = tile[63 - threadIdx.x];  // race
}

int main() {
  int* x;
  cudaMalloc(&x, 256);
  reverse<<<1, 64>>>(x);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

#include <cstdio>

__global__ void twice(float* x) {
  x[threadIdx.x] *= 2;  // out-of-bounds
}

int main() {
  static float host[32];
  float* device;
  cudaMalloc(&device, sizeof host);
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  twice<<<1, 32>>>(host);  // out-of-bounds
  printf("failed: %d\n", cudaDeviceSynchronize() != cudaSuccess);
}

#include <cstdio>

int main() {
  int host[4] = {1, 2, 3, 4}, back[4] = {}, *device;
  cudaMalloc(&device, sizeof host);
  puts(cudaGetErrorName(cudaMemcpy(device, host, sizeof host, cudaMemcpyDeviceToHost)));  // argument
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  puts(cudaGetErrorName(cudaMemcpy(back, device, sizeof host, cudaMemcpyHostToDevice)));  // argument
  puts(cudaGetErrorName(cudaMemcpy(back, device, sizeof host, cudaMemcpyDeviceToDevice)));  // argument
  puts(cudaGetErrorName(cudaMemcpy(back, host, sizeof host, cudaMemcpyHostToDevice)));  // argument
  puts(cudaGetErrorName(cudaMemcpy(back, host, sizeof host, cudaMemcpyDeviceToHost)));  // argument
  printf("%d\n", back[3]);
  cudaFree(device);
}

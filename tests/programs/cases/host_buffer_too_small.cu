#include <cstdio>
#include <vector>

int main() {
  std::vector<float> host(100);
  float few[8] = {}, *device;
  cudaMalloc(&device, 512);
  puts(cudaGetErrorName(cudaMemcpy(device, host.data(), 512, cudaMemcpyHostToDevice)));  // out-of-bounds
  puts(cudaGetErrorName(cudaMemcpy(device, few, 40, cudaMemcpyHostToDevice)));  // out-of-bounds
  cudaFree(device);
}

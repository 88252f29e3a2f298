#include <cstdio>

int main() {
  static float host[1000];
  float* device;
  cudaMalloc(&device, 100 * sizeof(float));
  puts(cudaGetErrorName(cudaMemcpy(device, host, 101 * sizeof(float), cudaMemcpyHostToDevice)));  // out-of-bounds
  puts(cudaGetErrorName(cudaMemcpy(host, device + 50, 400, cudaMemcpyDeviceToHost)));  // out-of-bounds
  puts(cudaGetErrorName(cudaMemset(device, 0, 4000)));  // out-of-bounds
  puts(cudaGetErrorName(cudaMemcpy(device, host, 0, cudaMemcpyHostToDevice)));
  puts(cudaGetErrorName(cudaGetLastError()));
  cudaFree(device);
}

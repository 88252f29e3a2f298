#include <cstdio>

int main() {
  int host[4] = {}, *x;
  cudaMalloc(&x, sizeof host);
  cudaFree(x);
  puts(cudaGetErrorName(cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost)));  // out-of-bounds
  puts(cudaGetErrorName(cudaFree(x)));  // argument
  puts(cudaGetErrorName(cudaFree(host)));  // argument
  puts(cudaGetErrorName(cudaFree(nullptr)));
}

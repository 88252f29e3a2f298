#include <cstdio>

__global__ void set(int* y) { y[1] = 1; }  // out-of-bounds

int main() {
  int *y, value = 5;
  cudaMalloc(&y, 4);
  set<<<1, 1>>>(nullptr);
  puts(cudaGetErrorName(cudaGetLastError()));
  puts(cudaGetErrorString(cudaMemcpy(&value, y, 4, cudaMemcpyDeviceToHost)));
  puts(cudaGetErrorName(cudaGetLastError()));
  puts(cudaGetErrorName(cudaGetLastError()));
  puts(cudaGetErrorName(cudaMalloc(&y, 4)));
  int count = 0;
  puts(cudaGetErrorName(cudaGetDeviceCount(&count)));
  puts(cudaGetErrorName(cudaFree(y)));
  return value;
}

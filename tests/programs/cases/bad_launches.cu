#include <cstdio>

__global__ void __launch_bounds__(64) small() {}
__global__ void staged(int* y) {
  extern __shared__ int tile[];
  tile[15000] = 7;
  *y = tile[15000];
}

int main() {
  int *y, value = 0;
  cudaMalloc(&y, 4);
  small<<<0, 32>>>();  // launch
  puts(cudaGetErrorName(cudaGetLastError()));
  small<<<1, 128>>>();  // launch
  puts(cudaGetErrorName(cudaGetLastError()));
  small<<<dim3(1, 70000), 1>>>();  // launch
  puts(cudaGetErrorString(cudaGetLastError()));
  staged<<<1, 1, 64 << 10>>>(y);  // launch
  puts(cudaGetErrorName(cudaGetLastError()));
  cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10);
  staged<<<1, 1, 64 << 10>>>(y);
  cudaMemcpy(&value, y, 4, cudaMemcpyDeviceToHost);
  printf("%d %s\n", value, cudaGetErrorName(cudaGetLastError()));
  puts(cudaGetErrorName(cudaSetDevice(9)));
  cudaFree(y);
}

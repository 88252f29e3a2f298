#include <cstdio>

__global__ void twice(const int* x, int* y) {
  y[threadIdx.x] = 2 * x[threadIdx.x];  // uninitialized
}

int main() {
  int host[64] = {21}, *x, *y;
  cudaMalloc(&x, sizeof host);
  cudaMalloc(&y, sizeof host);
  cudaMemcpy(x, host, 64, cudaMemcpyHostToDevice);  // uninitialized
  twice<<<1, 64>>>(x, y);
  cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d\n", host[0]);
}

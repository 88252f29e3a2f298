#include <cstdio>

__global__ void fill(int* x) { x[threadIdx.x] = 1; }
__global__ void twice(const int* x, int* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }

int main() {
  int *x, *y;
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaMalloc(&x, 128);
  cudaMalloc(&y, 128);
  fill<<<1, 32, 0, first>>>(x);
  twice<<<1, 32, 0, second>>>(x, y);  // race
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

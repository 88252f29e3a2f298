#include <cstdio>
#include <cstdlib>

__global__ void twice(const int* x, int* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }

int main() {
  int *x, *on_device, *y = (int*)aligned_alloc(4096, 4096), *registered;
  cudaHostAlloc(&x, 128, cudaHostAllocMapped);
  cudaHostGetDevicePointer(&on_device, x, 0);
  cudaHostRegister(y, 4096, cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&registered, y, 0);
  for (int round = 1; round < 3; ++round) {
    for (int i = 0; i < 32; ++i) x[i] = round * i;
    twice<<<1, 32>>>(on_device, registered);
    cudaDeviceSynchronize();
    printf("%d\n", y[31]);
  }
  cudaPointerAttributes about;
  cudaPointerGetAttributes(&about, x);
  printf("%d\n", about.type);
  cudaHostUnregister(y);
  cudaFreeHost(x);
}

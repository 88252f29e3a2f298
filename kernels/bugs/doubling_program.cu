#include <stdio.h>

__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2;
}

int main() {
  const int n = 2000, threads = 256;
  float *host, *device;
  cudaMallocHost(&host, n * sizeof(float));
  cudaMalloc(&device, n * sizeof(float));
  for (int i = 0; i < n; ++i) host[i] = i;

  cudaMemcpy(device, host, n * sizeof(float), cudaMemcpyHostToDevice);
  twice<<<(n + threads - 1) / threads, threads>>>(device, n);
  cudaMemcpyAsync(host, device, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();
  printf("1 became %g, and %d became %g\n", host[1], n - 1, host[n - 1]);

  cudaFree(device);
  cudaFreeHost(host);
}

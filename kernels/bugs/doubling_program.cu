#include <stdio.h>

__global__ void twice(float* x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2;
}

int main() {
  const int n = 2000, threads = 256;
  float *values, *on_card;
  cudaMallocHost(&values, n * sizeof(float));
  cudaMalloc(&on_card, n * sizeof(float));
  for (int i = 0; i < n; ++i) values[i] = i;

  cudaMemcpy(on_card, values, n * sizeof(float), cudaMemcpyHostToDevice);
  twice<<<(n + threads - 1) / threads, threads>>>(on_card, n);
  cudaMemcpyAsync(values, on_card, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();
  printf("1 became %g, and %d became %g\n", values[1], n - 1, values[n - 1]);

  cudaFree(on_card);
  cudaFreeHost(values);
}

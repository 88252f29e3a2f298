#include <cstdio>

__global__ void total(const float* x, float* sum, int n) {
  float own = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) own += x[i] + 1;
  atomicAdd(sum, own);
}

int main() {
  const int n = 1 << 18;
  float *x, *sum, host, ms;
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaMalloc(&x, 4 * n), cudaMalloc(&sum, 4), cudaMemset(x, 0, 4 * n);
  cudaEventRecord(start);
  for (int round = 0; round < 100; ++round) {
    if (round != 99) cudaMemset(sum, 0, 4);
    total<<<32, 256>>>(x, sum, n);
  }
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  cudaEventElapsedTime(&ms, start, stop);
  cudaMemcpy(&host, sum, 4, cudaMemcpyDeviceToHost);
  printf("%.0f %d\n", host, ms > 0.1f);
  cudaDeviceReset();
}

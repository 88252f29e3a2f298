#include <cstdio>
#include <vector>

__global__ void square(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] * x[i];  // out-of-bounds
}

int main() {
  std::vector<float> host(1000, 3);
  float *x, *y;
  cudaMalloc(&x, 4000);
  cudaMalloc(&y, 4000);
  cudaMemcpy(x, host.data(), 4000, cudaMemcpyHostToDevice);
  square<<<4, 256>>>(x, y);
  puts(cudaGetErrorName(cudaMemcpy(host.data(), y, 4000, cudaMemcpyDeviceToHost)));
  printf("%g %g\n", host[0], host[999]);
}

#include <cstdio>
#include <curand_kernel.h>

__global__ void seed(curandState* states) { curand_init(42, threadIdx.x, 0, states + threadIdx.x); }
__global__ void draw(curandState* states, float* y) {
  curandStatePhilox4_32_10_t philox;
  curand_init(7, threadIdx.x, 0, &philox);
  y[threadIdx.x] = curand_uniform(states + threadIdx.x) + curand_normal(&philox);
}

int main() {
  curandState* states;
  float *y, host[32];
  cudaMalloc(&states, 32 * sizeof *states), cudaMalloc(&y, sizeof host);
  seed<<<1, 32>>>(states);
  draw<<<1, 32>>>(states, y);
  cudaMemcpy(host, y, sizeof host, cudaMemcpyDeviceToHost);
  printf("%.3f %.3f\n", host[0], host[31]);
  cudaFree(states), cudaFree(y);
}

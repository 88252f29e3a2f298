#include <cstdio>

namespace table {
__constant__ float weights[4] = {1, 2, 3, 4}, bias;
}
static __device__ float results[4];
__device__ float halve(float x) { return x / 2; }
using Function = float (*)(float);
__device__ Function chosen = halve;

__global__ void weigh(Function f) { results[threadIdx.x] = f(table::weights[threadIdx.x]) + table::bias; }

int main() {
  float ten = 10, host[5], *address;
  Function f;
  size_t size;
  cudaMemcpyToSymbol(table::weights, &ten, 4, 8);
  cudaMemcpyToSymbolAsync(table::bias, &ten, 4);
  cudaMemcpyFromSymbol(&f, chosen, sizeof f);
  weigh<<<1, 4>>>(f);
  cudaGetSymbolAddress((void**)&address, results);
  cudaGetSymbolSize(&size, results);
  cudaMemcpy(host, address, size, cudaMemcpyDeviceToHost);
  printf("%g %g %g %g\n", host[0], host[1], host[2], host[3]);
  puts(cudaGetErrorName(cudaMemcpyFromSymbol(host, results, 20)));  // out-of-bounds
  puts(cudaGetErrorName(cudaMemcpyToSymbol(ten, host, 4)));  // argument
}

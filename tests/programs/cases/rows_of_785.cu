#include <cstdio>
#include <initializer_list>

__global__ void first_packs(const float* w, float* sums, int inputs) {
  float4 pack = *(const float4*)(w + threadIdx.x * inputs);  // misaligned
  sums[threadIdx.x] = pack.x + pack.y + pack.z + pack.w;
}

int main() {
  float *w, *sums;
  cudaMalloc(&w, 8 * 788 * sizeof(float));
  cudaMalloc(&sums, 8 * sizeof(float));
  cudaMemset(w, 0, 8 * 788 * sizeof(float));
  for (int inputs : {788, 785, 788}) {
    first_packs<<<1, 8>>>(w, sums, inputs);
    printf("%d inputs: %s\n", inputs, cudaGetErrorString(cudaDeviceSynchronize()));
  }
}

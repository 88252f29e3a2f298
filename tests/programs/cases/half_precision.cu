#include <cuda_fp16.h>
#include <iostream>
#include <mma.h>
#include <vector>
using namespace nvcuda;
using std::vector;

#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif
BOTH inline int larger(int a, int b) { return max(a, b); }

__global__ void product(const half* a, float* c) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, larger(1, 0));
  wmma::load_matrix_sync(left, a, 16), wmma::load_matrix_sync(right, a, 16);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
}

int main() {
  vector<half> host(256, __float2half(0.5f));
  half* a;
  float *c, corner;
  cudaMalloc(&a, 512), cudaMalloc(&c, 1024);
  cudaMemcpy(a, host.data(), 512, cudaMemcpyHostToDevice);
  product<<<1, larger(32, 2)>>>(a, c);
  cudaMemcpy(&corner, c + 255, 4, cudaMemcpyDeviceToHost);
  std::cout << corner << '\n';
  cudaFree(a), cudaFree(c);
}

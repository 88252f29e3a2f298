#include <cstdio>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

struct Square {
  __device__ int operator()(int x) const { return x * x; }
};
__global__ void scramble(int* x) { x[threadIdx.x] = x[threadIdx.x] * 7 % 11; }

int main() {
  thrust::device_vector<int> x(10);
  thrust::sequence(x.begin(), x.end());
  scramble<<<1, 10>>>(thrust::raw_pointer_cast(x.data()));
  thrust::sort(x.begin(), x.end());
  thrust::host_vector<int> host = x;
  int squares = thrust::transform_reduce(x.begin(), x.end(), Square(), 0, thrust::plus<int>()), *raw, last;
  cudaMalloc(&raw, 40);
  cudaMemcpy(raw, host.data(), 40, cudaMemcpyHostToDevice);
  thrust::inclusive_scan(thrust::device, raw, raw + 10, raw);
  cudaMemcpy(&last, raw + 9, 4, cudaMemcpyDeviceToHost);
  printf("%d %d %d\n", host[4], squares, last);
  cudaFree(raw);
}

// Four transposed matrices, and the lane that is chosen.
#include "hopper.cuh"

__global__ void k(const uint4* x, uint4* y, int* chosen) {
  __shared__ uint4 rows[32];
  uint4 own = x[threadIdx.x];
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};"
               :: "r"(at(rows + threadIdx.x * 5 % 32)), "r"(own.x), "r"(own.y), "r"(own.z), "r"(own.w) : "memory");
  __syncwarp();
  y[threadIdx.x] = rows[threadIdx.x];
  asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.b32 %0, 1, 0, p; }" : "=r"(chosen[threadIdx.x]));
}

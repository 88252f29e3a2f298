// What lies outside the tensor is dropped.
#include <cuda.h>

#include "hopper.cuh"

__global__ void k(const int* x, const __grid_constant__ CUtensorMap y) {
  __shared__ __align__(1024) int tile[256];
  stage(tile, x);
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 :: "l"(&y), "r"(20), "r"(5), "r"(at(tile)) : "memory");
    await_stores();
  }
}

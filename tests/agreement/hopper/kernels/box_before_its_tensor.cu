// Three axes, and a corner that is negative on two.
#include <cuda.h>

#include "hopper.cuh"

__global__ void k(const __grid_constant__ CUtensorMap x, int* y) {
  __shared__ __align__(1024) int tile[96];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    set_up(full, 1), proxy_fence(), expect(full, 96 * sizeof *y);
    asm volatile(LOAD_BOX(3) " [%0], [%1, {%3, %4, %5}], [%2];"
                 :: "r"(at(tile)), "l"(&x), "r"(at(&full)), "r"(-4), "r"(-1), "r"(1) : "memory");
  }
  __syncthreads();
  wait_for(full, 0);
  for (int i = threadIdx.x; i < 96; i += 32) y[i] = tile[i];
}

// Its lines start 4 bytes past a multiple of 16.
#include <cuda.h>

#include "hopper.cuh"

__global__ void k(const __grid_constant__ CUtensorMap x, int* y) {
  __shared__ __align__(1024) int tile[256];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    set_up(full, 1), proxy_fence(), expect(full, 256 * sizeof *y);
    asm volatile(LOAD_BOX(2) " [%0], [%1, {%3, %4}], [%2];"  // fault
                 :: "r"(at(tile)), "l"(&x), "r"(at(&full)), "r"(1), "r"(0) : "memory");  // fault
  }
  __syncthreads();
  wait_for(full, 0);
  for (int i = threadIdx.x; i < 256; i += 32) y[i] = tile[i];
}

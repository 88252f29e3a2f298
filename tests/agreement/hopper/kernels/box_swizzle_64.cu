// A tile that hangs over two edges.
#include <cuda.h>

#include "hopper.cuh"

__global__ void k(const __grid_constant__ CUtensorMap x, uint16_t* y) {
  __shared__ __align__(1024) uint16_t tile[512];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    set_up(full, 1), proxy_fence(), expect(full, 512 * sizeof *y);
    asm volatile(LOAD_BOX(2) " [%0], [%1, {%3, %4}], [%2];"
                 :: "r"(at(tile)), "l"(&x), "r"(at(&full)), "r"(24), "r"(9) : "memory");
  }
  __syncthreads();
  wait_for(full, 0);
  for (int i = threadIdx.x; i < 512; i += 32) y[i] = tile[i];
}

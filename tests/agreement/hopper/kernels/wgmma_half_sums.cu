// Sums that are pairs of halves.
#include "hopper.cuh"

__global__ void k(const uint16_t* x, unsigned* y) {
  __shared__ __align__(1024) uint16_t tile[4096];
  stage(tile, x);
  unsigned d[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  wgmma_fence();
  asm volatile(WGMMA("m64n32k16.f16.f16.f16") "%8, %9, 0, 1, 1, 0, 0;" AND_WAIT : SUMS("+r", d)
               : "l"(descriptor(tile, 1024, 128)), "l"(descriptor(tile + 2048, 512, 128)) : "memory");
  dump(y, d);
}

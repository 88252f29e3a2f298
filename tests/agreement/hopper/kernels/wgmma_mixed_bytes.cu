// Signed bytes by unsigned ones.
#include "hopper.cuh"

__global__ void k(const uint8_t* x, int* y) {
  __shared__ __align__(1024) uint8_t tile[4096];
  stage(tile, x);
  int d[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  wgmma_fence();
  asm volatile(WGMMA("m64n16k32.s32.s8.u8") "%8, %9, 1;" AND_WAIT : SUMS("+r", d)
               : "l"(descriptor(tile, 1024, 128)), "l"(descriptor(tile + 2048, 256, 128)) : "memory");
  dump(y, d);
}

// Rows of 32 bytes, with the old sums dropped.
#include "hopper.cuh"

__global__ void k(const uint16_t* x, float* y) {
  __shared__ __align__(1024) uint16_t tile[8192];
  stage(tile, x);
  float d[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  wgmma_fence();
  asm volatile(WGMMA("m64n16k16.f32.bf16.bf16") "%8, %9, 0, 1, 1, 0, 0;" AND_WAIT : SUMS("+f", d)
               : "l"(descriptor(tile, 16, 256, 3)), "l"(descriptor(tile + 2048, 16, 512, 3)) : "memory");
  dump(y, d);
}

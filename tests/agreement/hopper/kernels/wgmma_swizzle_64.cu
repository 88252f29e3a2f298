// The second 16 terms of rows of 64 bytes, with b negated.
#include "hopper.cuh"

__global__ void k(const uint16_t* x, float* y) {
  __shared__ __align__(1024) uint16_t tile[8192];
  stage(tile, x);
  float d[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  wgmma_fence();
  asm volatile(WGMMA("m64n16k16.f32.bf16.bf16") "%8, %9, 1, 1, -1, 0, 0;" AND_WAIT : SUMS("+f", d)
               : "l"(descriptor(tile + 16, 16, 512, 2)), "l"(descriptor(tile + 4096 + 16, 16, 512, 2)) : "memory");
  dump(y, d);
}

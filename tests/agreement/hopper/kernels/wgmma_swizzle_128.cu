// The last 16 terms of rows of 128 bytes.
#include "hopper.cuh"

__global__ void k(const uint16_t* x, float* y) {
  __shared__ __align__(1024) uint16_t tile[8192];
  stage(tile, x);
  float d[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  wgmma_fence();
  asm volatile(WGMMA("m64n16k16.f32.bf16.bf16") "%8, %9, 1, 1, 1, 0, 0;" AND_WAIT : SUMS("+f", d)
               : "l"(descriptor(tile + 48, 16, 1024, 1)), "l"(descriptor(tile + 4096 + 32, 16, 2048, 1)) : "memory");
  dump(y, d);
}

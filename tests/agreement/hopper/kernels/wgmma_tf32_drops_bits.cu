// Floats whose last 13 bits are not zero.
#include "hopper.cuh"

__global__ void k(const float* x, float* y) {
  __shared__ __align__(1024) float tile[1024];
  stage(tile, x);
  float d[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  wgmma_fence();
  asm volatile(WGMMA("m64n16k8.f32.tf32.tf32") "%8, %9, 1, 1, 1;" AND_WAIT : SUMS("+f", d)
               : "l"(descriptor(tile, 1024, 128)), "l"(descriptor(tile + 512, 256, 128)) : "memory");
  dump(y, d);
}

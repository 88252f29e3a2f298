// The first operand in registers.
#include "hopper.cuh"

__global__ void k(const uint16_t* x, const uint4* pairs, float* y) {
  __shared__ __align__(128) uint16_t tile[256];
  stage(tile, x);
  uint4 a = pairs[threadIdx.x];
  float d[8] = {};
  wgmma_fence();
  asm volatile(WGMMA("m64n16k16.f32.bf16.bf16") "{%8, %9, %10, %11}, %12, 1, 1, 1, 0;" AND_WAIT : SUMS("+f", d)
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(descriptor(tile, 256, 128)) : "memory");
  dump(y, d);
}

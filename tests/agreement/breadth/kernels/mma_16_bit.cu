// mma.sync on half and bfloat16, with each lane's registers loaded and stored as they are.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define MMA_K16(type, d, a, b)                                                                           \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "                            \
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                         \
               : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)                                              \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(a[4]), "r"(b))

__global__ void multiply(const __half* halves, const __nv_bfloat16* brains, float4* floats, __half* half_out) {
  int lane = threadIdx.x;
  const unsigned *h = (const unsigned*)halves + 6 * lane, *b = (const unsigned*)brains + 6 * lane;
  float4 from_half = {1, 2, 3, (float)lane}, from_brain = from_half, shallow = from_half;
  MMA_K16("f16", from_half, h, h[5]);
  MMA_K16("bf16", from_brain, b, b[5]);
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+f"(shallow.x), "+f"(shallow.y), "+f"(shallow.z), "+f"(shallow.w)
               : "r"(h[0]), "r"(h[1]), "r"(h[4]));
  uint2 packed = {h[1], h[2]};
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
               : "+r"(packed.x), "+r"(packed.y)
               : "r"(h[0]), "r"(h[1]), "r"(h[2]), "r"(h[3]), "r"(h[4]), "r"(h[5]));
  floats[lane] = from_half, floats[32 + lane] = from_brain, floats[64 + lane] = shallow;
  ((uint2*)half_out)[lane] = packed;
}

// Float accuracy from tensor cores, which keep only 11 of a float's 24 bits (TF32). Each
// operand is cut into a head and a tail, and three of the four products are taken;
// tail x tail is too small to matter. An infinite input gives NaN.
#pragma once

struct Split {
  unsigned head, tail;
};

__device__ inline Split split(float value) {
  unsigned head = (__float_as_uint(value) + 0x1000) & 0xffffe000;  // rounded to TF32
  return {head, __float_as_uint(value - __uint_as_float(head))};
}

// The first release's names, for sources that use those.
using Halves = Split;
__device__ inline Split halves(float value) { return split(value); }

// A warp's product of 16 x 8 by 8 x 8. With g = lane / 4 and t = lane % 4, a lane holds
//   of a:    [g][t], [g + 8][t], [g][t + 4], [g + 8][t + 4]
//   of b:    [t][g], [t + 4][g]
//   of sums: [g][2t], [g][2t + 1], [g + 8][2t], [g + 8][2t + 1]
template <unsigned Split::*OF_A, unsigned Split::*OF_B>
__device__ void mma(float (&sums)[4], const Split (&a)[4], const Split (&b)[2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0].*OF_A), "r"(a[1].*OF_A), "r"(a[2].*OF_A), "r"(a[3].*OF_A),
        "r"(b[0].*OF_B), "r"(b[1].*OF_B));
}

// Adds 16 terms. A tensor core truncates its sums, and over a long row that error would
// pile up, so each 16 start from zero and are then added with ordinary rounding.
__device__ inline void add_product(float (&sums)[4], const Split (&a)[2][4],
                                   const Split (&b)[2][2]) {
  float part[4] = {};
  for (int h = 0; h < 2; ++h) {
    mma<&Split::tail, &Split::head>(part, a[h], b[h]);
    mma<&Split::head, &Split::tail>(part, a[h], b[h]);
  }
  for (int h = 0; h < 2; ++h) mma<&Split::head, &Split::head>(part, a[h], b[h]);
  for (int i = 0; i < 4; ++i) sums[i] += part[i];
}

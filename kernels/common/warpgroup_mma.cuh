// Hopper's matrix instruction, wgmma. Four warps, a warpgroup, multiply 64 x 8 by up to
// 8 x 128. The first operand is in their registers, and the tensor cores read the second
// straight from shared memory. It needs compute capability 9.0 exactly.
#pragma once
#include "common/three_tf32.cuh"
#include "common/wgmma_registers.cuh"

[[maybe_unused]] constexpr int TERMS = 32, SIDE = 128;

// A descriptor. In units of 16 bytes: where an operand is, then the steps to 4 more terms and
// to 8 more columns. Its top bits name a swizzle.
using Layout = unsigned long long;

__device__ inline Layout place_of(const void* first) {
  return __cvta_generic_to_shared(first) / 16 % (1 << 14);
}

// 32 terms of some columns, already cut in two, laid out as wgmma reads them.
template <int COLS>
struct PanelOf {
  uint4 head[TERMS / 4][COLS], tail[TERMS / 4][COLS];

  // A step is 8 terms.
  __device__ Layout layout(bool of_tail, int step) const {
    return place_of((of_tail ? tail : head)[2 * step]) | COLS << 16 | 8ull << 32;
  }
};
using Panel = PanelOf<SIDE>;

// A block of COLS x 8 threads makes one panel. value_at takes a term and a column.
template <int COLS, class ValueAt>
__device__ void make_panel(PanelOf<COLS>& panel, int first_term, int terms, int first_col,
                           int cols, ValueAt value_at) {
  int col = first_col + threadIdx.x, term = first_term + 4 * threadIdx.y;
  Split h[4];
  for (int i = 0; i < 4; ++i)
    h[i] = split(term + i < terms && col < cols ? value_at(term + i, col) : 0.0f);
  panel.head[threadIdx.y][threadIdx.x] = {h[0].head, h[1].head, h[2].head, h[3].head};
  panel.tail[threadIdx.y][threadIdx.x] = {h[0].tail, h[1].tail, h[2].tail, h[3].tail};
}

#define WGMMA_TF32(COLS, KEEP, OPERANDS, ...)                                           \
  asm volatile("{ .reg .pred keep; setp.ne.b32 keep, " KEEP ", 0;"                      \
               "wgmma.mma_async.sync.aligned.m64n" #COLS "k8.f32.tf32.tf32 " OPERANDS   \
               ", keep, 1, 1; }" : __VA_ARGS__                                          \
               : "r"(a[0].*OF_A), "r"(a[1].*OF_A), "r"(a[2].*OF_A), "r"(a[3].*OF_A),    \
                 "l"(b), "r"(int(keep)) : "memory")

// Each warp holds 16 rows of `a` and of `sums`, as it would for many mma.sync side by side.
template <unsigned Split::*OF_A, int SUMS>
__device__ void wgmma(float (&sums)[SUMS], const Split (&a)[4], Layout b, bool keep) {
  if constexpr (SUMS == 32)
    WGMMA_TF32(64, "%37", "{" NAMES_32 "}, {%32, %33, %34, %35}, %36", THIRTY_TWO(0));
  else if constexpr (SUMS == 48)
    WGMMA_TF32(96, "%53", "{" NAMES_48 "}, {%48, %49, %50, %51}, %52", THIRTY_TWO(0), EIGHT(32),
               EIGHT(40));
  else
    WGMMA_TF32(128, "%69", "{" NAMES_64 "}, {%64, %65, %66, %67}, %68", THIRTY_TWO(0),
               THIRTY_TWO(32));
}

// The first release's form, in which b points into a Panel.
template <unsigned Split::*OF_A>
__device__ void wgmma(float (&sums)[64], const Split (&a)[4], const uint4* b, bool keep) {
  wgmma<OF_A>(sums, a, place_of(b) | SIDE << 16 | 8ull << 32, keep);
}

// Starts a product of 32 terms, from zero and with the small parts first, because the
// tensor cores truncate. It runs while the warps go on.
template <int SUMS, class Operand>
__device__ void start_product(float (&part)[SUMS], Split (&a)[4][4], const Operand& b) {
  // Nothing that the product reads may be computed after the fence.
  for (auto& step : a)
    for (Split& each : step) asm volatile("" : "+r"(each.head), "+r"(each.tail));
  pin(part);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int s = 0; s < 4; ++s) {
    wgmma<&Split::tail>(part, a[s], b.layout(false, s), s > 0);
    wgmma<&Split::head>(part, a[s], b.layout(true, s), true);
  }
#pragma unroll
  for (int s = 0; s < 4; ++s) wgmma<&Split::head>(part, a[s], b.layout(false, s), true);
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int SUMS>
__device__ void finish_product(float (&sums)[SUMS], float (&part)[SUMS]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(part);
#pragma unroll
  for (int i = 0; i < SUMS; ++i) sums[i] += part[i];
}

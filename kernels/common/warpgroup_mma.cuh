// Hopper's matrix instruction, wgmma. Four warps, a warpgroup, multiply 64 x 8 by 8 x 128.
// The first operand is in their registers, and the tensor cores read the second straight
// from shared memory. It needs compute capability 9.0 exactly.
#pragma once
#include "common/three_tf32.cuh"

[[maybe_unused]] constexpr int TERMS = 32, SIDE = 128;

// 32 terms of 128 columns, already cut in two, laid out as wgmma reads them.
struct Panel {
  uint4 head[TERMS / 4][SIDE], tail[TERMS / 4][SIDE];
};

// A block of 128 x 8 threads makes one panel. value_at takes a term and a column.
template <class ValueAt>
__device__ void make_panel(Panel& panel, int first_term, int terms, int first_col, int cols,
                           ValueAt value_at) {
  int col = first_col + threadIdx.x, term = first_term + 4 * threadIdx.y;
  Split h[4];
  for (int i = 0; i < 4; ++i)
    h[i] = split(term + i < terms && col < cols ? value_at(term + i, col) : 0.0f);
  panel.head[threadIdx.y][threadIdx.x] = {h[0].head, h[1].head, h[2].head, h[3].head};
  panel.tail[threadIdx.y][threadIdx.x] = {h[0].tail, h[1].tail, h[2].tail, h[3].tail};
}

#define EIGHT(i)                                                         \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), \
  "+f"(sums[i + 4]), "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])

// Each warp holds 16 rows of `a` and of `sums`, as it would for 16 mma.sync side by side.
template <unsigned Split::*OF_A>
__device__ void wgmma(float (&sums)[64], const Split (&a)[4], const uint4* b, bool keep) {
  // In units of 16 bytes: where b is, then the steps to 4 more terms and 8 more columns.
  unsigned long long layout = __cvta_generic_to_shared(b) / 16 | SIDE << 16 | 8ull << 32;
  asm volatile(
      "{ .reg .pred keep; setp.ne.b32 keep, %69, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n128k8.f32.tf32.tf32 {"
      " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15,"
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63},"
      "{%64, %65, %66, %67}, %68, keep, 1, 1; }"
      : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)
      : "r"(a[0].*OF_A), "r"(a[1].*OF_A), "r"(a[2].*OF_A), "r"(a[3].*OF_A), "l"(layout),
        "r"(int(keep))
      : "memory");
}

// Starts a product of 32 terms, from zero and with the small parts first, because the
// tensor cores truncate. It runs while the warps go on.
__device__ inline void start_product(float (&part)[64], Split (&a)[4][4], const Panel& b) {
  // Nothing that the product reads may be computed after the fence.
  for (auto& step : a)
    for (Split& each : step) asm volatile("" : "+r"(each.head), "+r"(each.tail));
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int s = 0; s < 4; ++s) {
    wgmma<&Split::tail>(part, a[s], b.head[2 * s], s > 0);
    wgmma<&Split::head>(part, a[s], b.tail[2 * s], true);
  }
#pragma unroll
  for (int s = 0; s < 4; ++s) wgmma<&Split::head>(part, a[s], b.head[2 * s], true);
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

__device__ inline void finish_product(float (&sums)[64], float (&part)[64]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    asm volatile("" : "+f"(part[i]));  // nor its results be read before the wait
    sums[i] += part[i];
  }
}

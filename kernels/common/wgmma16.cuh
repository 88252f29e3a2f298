// Hopper's wgmma on 16-bit floats. Four warps, a warpgroup, multiply 64 x 16 by 16 x 128, and
// the tensor cores read both from shared memory. It needs compute capability 9.0 exactly.
#pragma once
#include "common/product16.cuh"

// 128 rows of 64 elements, which is 128 bytes: a row covers every bank once. So that a column
// does too, each row's pieces of 16 bytes are permuted by the row's number. That is a swizzle.
// It follows the address, so in shared memory a panel must start on a multiple of 1,024 bytes.
struct alignas(16) Panel {
  floatX values[128][64];

  __device__ floatX* at(int row, int col) { return &values[row][col ^ row % 8 * 8]; }
};

// Tells wgmma where an operand starts, that its rows come in eights 1,024 bytes apart, and of
// the swizzle. If the terms run down, the next 64 columns lie 64 rows on. All in 16 bytes.
__device__ inline unsigned long long descriptor(const floatX* first) {
  unsigned long long start = __cvta_generic_to_shared(first) / 16 % (1 << 14);
  return start | 64 * 128 / 16 << 16 | 1024ull / 16 << 32 | 1ull << 62;
}

#define EIGHT(i)                                                         \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), \
  "+f"(sums[i + 4]), "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])

// Starts a product, which runs while the warps go on. Each warp has 16 rows of the sums.
template <bool BY_ROWS>
__device__ void wgmma(float (&sums)[64], const floatX* a, const floatX* b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32." PTX_FORMAT "." PTX_FORMAT " {"
      " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15,"
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63},"
      "%64, %65, 1, 1, 1, 0, %66;"
      : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)
      : "l"(descriptor(a)), "l"(descriptor(b)), "n"(int(!BY_ROWS)) : "memory");
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

// Closes a group of products, and waits for the group before it.
__device__ inline void await_earlier_products() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

template <int PARTS, int SUMS>
__device__ void await_products(float (&sums)[PARTS][SUMS]) {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (int i = 0; i < PARTS * SUMS; ++i)
    asm volatile("" : "+f"(sums[i / SUMS][i % SUMS]));  // so that none is read before the wait
}

template <int WIDE>
__device__ void await_and_store(float (&sums)[WIDE][64], const floatX* bias, floatX* c, int m,
                                int n) {
  await_products(sums);
  int top = blockIdx.y * 128 + threadIdx.x / 32 * 16, left = blockIdx.x * 128 * WIDE;
#pragma unroll
  for (int j = 0; j < 16 * WIDE; ++j)
    store_sums(&sums[j / 16][j % 16 * 4], bias, c, m, n, top, left + 8 * j);
}

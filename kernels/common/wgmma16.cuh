// Hopper's wgmma on 16-bit floats. Four warps, a warpgroup, multiply 64 x 16 by 16 x 128, and
// the tensor cores read both from shared memory. It needs compute capability 9.0 exactly.
#pragma once
#include "common/product16.cuh"
#include "common/wgmma_registers.cuh"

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

#define WGMMA(COLS) "wgmma.mma_async.sync.aligned.m64n" #COLS "k16.f32." PTX_FORMAT "." PTX_FORMAT
#define KEEP(operand) "{ .reg .pred keep; setp.ne.b32 keep, %" #operand ", 0;"

// Starts a product, which runs while the warps go on. Each warp has 16 rows of the sums.
// Unless they are kept, the product replaces them.
template <bool BY_ROWS>
__device__ void wgmma(float (&sums)[64], const floatX* a, const floatX* b, int keep = 1) {
  asm volatile(KEEP(66) WGMMA(128) " {" NAMES_64 "}, %64, %65, keep, 1, 1, 0, %67; }"
               : THIRTY_TWO(0), THIRTY_TWO(32)
               : "l"(descriptor(a)), "l"(descriptor(b)), "r"(keep), "n"(int(!BY_ROWS)) : "memory");
}

// The widest, which reads a only once for 256 columns.
template <bool BY_ROWS>
__device__ void wgmma(float (&sums)[128], const floatX* a, const floatX* b, int keep = 1) {
  asm volatile(KEEP(130) WGMMA(256) " {" NAMES_128 "}, %128, %129, keep, 1, 1, 0, %131; }"
               : THIRTY_TWO(0), THIRTY_TWO(32), THIRTY_TWO(64), THIRTY_TWO(96)
               : "l"(descriptor(a)), "l"(descriptor(b)), "r"(keep), "n"(int(!BY_ROWS)) : "memory");
}

// With a in registers, as mma.sync has it. Unless BY_ROWS, the terms of b run down.
template <bool BY_ROWS = false, int SUMS>
__device__ void wgmma(float (&sums)[SUMS], const unsigned (&a)[4], const floatX* b) {
  static_assert(SUMS == 32 || SUMS == 48 || SUMS == 64, "this wgmma has 64, 96 or 128 columns");
#define OPERANDS \
  "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(b)), "n"(int(!BY_ROWS))
  if constexpr (SUMS == 32)
    asm volatile(WGMMA(64) " {" NAMES_32 "}, {%32, %33, %34, %35}, %36, 1, 1, 1, %37;"
                 : THIRTY_TWO(0) : OPERANDS : "memory");
  else if constexpr (SUMS == 48)
    asm volatile(WGMMA(96) " {" NAMES_48 "}, {%48, %49, %50, %51}, %52, 1, 1, 1, %53;"
                 : THIRTY_TWO(0), EIGHT(32), EIGHT(40) : OPERANDS : "memory");
  else
    asm volatile(WGMMA(128) " {" NAMES_64 "}, {%64, %65, %66, %67}, %68, 1, 1, 1, %69;"
                 : THIRTY_TWO(0), THIRTY_TWO(32) : OPERANDS : "memory");
#undef OPERANDS
}

// One product's sums, rounded, as the next one's a.
__device__ inline void as_operand(unsigned (&pairs)[8][4], const float (&sums)[64]) {
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    pairs[i / 4][i % 4] = paired(sums[2 * i], sums[2 * i + 1]);
    asm volatile("" : "+r"(pairs[i / 4][i % 4]));  // so that it is made before the fence
  }
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void close_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int STILL_RUNNING>
__device__ void await_groups() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" :: "n"(STILL_RUNNING) : "memory");
}

// Closes a group of products, and waits for the group before it.
__device__ inline void await_earlier_products() { close_products(), await_groups<1>(); }

template <int PARTS, int SUMS>
__device__ void await_products(float (&sums)[PARTS][SUMS]) {
  close_products(), await_groups<0>();
#pragma unroll
  for (int i = 0; i < PARTS; ++i) pin(sums[i]);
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

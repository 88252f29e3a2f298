// Tensor-core products of 16-bit floats, with float sums, and the loads that feed them.
#pragma once
#include "common/float_x.cuh"

#if DTYPE == BFLOAT16
#define PTX_FORMAT "bf16"
#else
#define PTX_FORMAT "f16"
#endif

// Two numbers in one register, which is how the tensor cores take them.
__device__ inline unsigned paired(float low, float high) {
  unsigned pair;
  asm("cvt.rn." PTX_FORMAT "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// A warp's product of 16 x 16 by 16 x 8. With g = lane / 4 and t = 2 * (lane % 4), a lane holds
//   of a, the pairs at [g][t], [g + 8][t], [g][t + 8], [g + 8][t + 8]
//   of b, the pairs that go down from [t][g] and [t + 8][g]
//   of sums, [g][t], [g][t + 1], [g + 8][t], [g + 8][t + 1]
__device__ inline void mma(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32." PTX_FORMAT "." PTX_FORMAT ".f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Four 8 x 8 matrices from shared memory. Each lane names a row, and gets a pair of each matrix.
__device__ inline void load_matrices(unsigned (&pairs)[4], const floatX* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
               : "r"(unsigned(__cvta_generic_to_shared(row))) : "memory");
}

__device__ inline void load_transposed(unsigned (&pairs)[4], const floatX* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
               : "r"(unsigned(__cvta_generic_to_shared(row))) : "memory");
}

// Starts to copy `count` rows of `width` into a tile, and fills the rest with zeros. Each row of
// the tile ends in 8 elements of padding, so that the rows of a matrix lie in different banks.
template <int THREADS, int ROWS, int PITCH>
__device__ void start_copy(floatX (&tile)[ROWS][PITCH], const floatX* from, int count, int width) {
  constexpr int WIDTH = PITCH - 8;
  if (width % 8) {  // then most rows are not aligned to the 16 bytes that a copy needs
#pragma unroll 1
    for (int i = threadIdx.x; i < ROWS * WIDTH; i += THREADS) {
      int row = i / WIDTH, col = i % WIDTH;
      tile[row][col] = row < count && col < width ? from[row * width + col] : floatX(0.0f);
    }
    return;
  }
  int col = threadIdx.x * 8 % WIDTH;
#pragma unroll
  for (int i = 0; i < ROWS; i += THREADS * 8 / WIDTH) {
    int row = i + threadIdx.x * 8 / WIDTH;
    bool is_inside = row < count && col < width;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :: "r"(unsigned(__cvta_generic_to_shared(&tile[row][col]))),
                    "l"(from + (is_inside ? row * width + col : 0)), "r"(16 * is_inside)
                 : "memory");
  }
}

// Waits for the whole block's copies.
__device__ inline void finish_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

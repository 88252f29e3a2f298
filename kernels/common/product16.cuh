// Loads and stores for the 16-bit rungs of matmul and Linear, which compute c = a b + bias.
// With BY_ROWS, b lies as [n][k], as a layer's weights do. Otherwise it lies as [k][n].
#pragma once
#include "common/mma16.cuh"

[[maybe_unused]] constexpr int THREADS = 256;

// Starts to copy ROWS x COLS of a matrix to place(row, col), with zeros past its edges.
template <int ROWS, int COLS, class Place>
__device__ void start_tile(const floatX* matrix, int rows, int pitch, int top, int left,
                           Place place) {
  matrix += (size_t)top * pitch + left;
  if (pitch % 8) {  // then most rows are not aligned to the 16 bytes that a copy needs
#pragma unroll 4
    for (int i = threadIdx.x; i < ROWS * COLS; i += THREADS) {
      int row = i / COLS, col = i % COLS;
      bool inside = top + row < rows && left + col < pitch;
      *place(row, col) = inside ? matrix[(size_t)row * pitch + col] : floatX();
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < ROWS; i += 8 * THREADS / COLS) {
    int row = i + 8 * threadIdx.x / COLS, col = 8 * threadIdx.x % COLS;
    bool inside = top + row < rows && left + col < pitch;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :: "r"(unsigned(__cvta_generic_to_shared(place(row, col)))),
                    "l"(matrix + (size_t)row * pitch + col), "r"(16 * inside) : "memory");
  }
}

// Stores a warp's 16 x 8 sums as the tensor cores leave them. This is their only rounding.
__device__ inline void store_sums(const float* sums, const floatX* bias, floatX* c, int m,
                                  int n, int top, int left) {
  int col = left + threadIdx.x % 4 * 2;
  if (col >= n) return;
  bool is_pair = col + 1 < n;
  float low = bias ? float(bias[col]) : 0.0f;
  float high = bias && is_pair ? float(bias[col + 1]) : 0.0f;
#pragma unroll
  for (int i = 0, row = top + threadIdx.x % 32 / 4; i < 4; i += 2, row += 8) {
    if (row >= m) return;
    floatX* to = c + row * n + col;
    if (n % 2 == 0) {
      *reinterpret_cast<unsigned*>(to) = paired(sums[i] + low, sums[i + 1] + high);
    } else {
      to[0] = sums[i] + low;
      if (is_pair) to[1] = sums[i + 1] + high;
    }
  }
}

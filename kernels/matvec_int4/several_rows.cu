// A word of weights needs eight times its size in x, so x is now the traffic. A warp takes ROWS
// rows, and each x that it loads serves them all. The slow conversion of an int to a float
// gives way to two bit operations and a subtraction.
//
// Slower on a small matrix, where there are too few warps left to fill the card.
#include "common/block_reduce.cuh"

constexpr int ROWS = 4;

// From 2^23 up, a float's lowest bits count ones, so four bits put there are converted already.
__device__ float weight_in(unsigned word, int i) {
  return __uint_as_float(0x4b000000 | (word >> 4 * i & 15)) - (0x1p23f + 8);
}

__global__ void matvec(const unsigned* w, const float* scales, const float* x, float* y,
                       int rows, int cols, int words, int groups) {
  int first = (blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32) * ROWS, lane = threadIdx.x % 32;
  if (first >= rows) return;
  float sums[ROWS] = {};
#pragma unroll 2
  for (int at = lane; at < words; at += 32) {
    unsigned word[ROWS];
    float scale[ROWS];
    for (int r = 0; r < ROWS; ++r) {
      int row = min(first + r, rows - 1);
      word[r] = w[row * words + at], scale[r] = scales[row * groups + at / 16];
    }
    struct alignas(16) Eight { float values[8]; } xs;
    if (8 * at + 8 <= cols)
      xs = reinterpret_cast<const Eight*>(x)[at];
    else
      for (int i = 0; i < 8; ++i) xs.values[i] = 8 * at + i < cols ? x[8 * at + i] : 0.0f;
    for (int r = 0; r < ROWS; ++r) {
      float part = 0.0f;
      for (int i = 0; i < 8; ++i) part += weight_in(word[r], i) * xs.values[i];
      sums[r] += part * scale[r];
    }
  }
  for (int r = 0; r < ROWS; ++r) {
    float sum = warp_reduce(sums[r], Add());
    if (lane == 0 && first + r < rows) y[first + r] = sum;
  }
}

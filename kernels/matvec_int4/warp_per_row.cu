// A warp shares a row, a word to a lane, so the weights' loads are coalesced. A word is loaded
// once for its eight weights, and their scale is applied once, to their sum.
#include "common/block_reduce.cuh"

__global__ void matvec(const unsigned* w, const float* scales, const float* x, float* y,
                       int rows, int cols, int words, int groups) {
  int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int at = lane; at < words; at += 32) {
    unsigned word = w[row * words + at];
    float part = 0.0f;
    for (int i = 0; i < 8; ++i)
      if (8 * at + i < cols) part += (int(word >> 4 * i & 15) - 8) * x[8 * at + i];
    sum += part * scales[row * groups + at / 16];
  }
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[row] = sum;
}

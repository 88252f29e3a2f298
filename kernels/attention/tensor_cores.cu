// Both products go to the tensor cores. A warp's 16 x 64 scores come out laid just as the next
// product wants them, so the softmax happens in registers. The values are copied in while the
// keys are used, and the next keys while the values are.
#include "common/mma16.cuh"

constexpr int TILE_ROWS = 64, THREADS = 128;

__device__ float power_of_two(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

template <int DEPTH>
__global__ void __launch_bounds__(THREADS)
attention(const floatX* q, const floatX* k, const floatX* v, floatX* o, int length, int depth,
          int causal) {
  __shared__ alignas(16) floatX keys[TILE_ROWS][DEPTH + 8], values[TILE_ROWS][DEPTH + 8];
  // The last queries have the most to do where it is causal, so they go first.
  int first = (gridDim.x - 1 - blockIdx.x) * TILE_ROWS, end = causal ? first + 1 : length;
  int lane = threadIdx.x % 32, own = threadIdx.x / 32 * 16, head = blockIdx.y * length * depth;
  int query = first + own + lane / 4;  // a lane has part of this query's row, and of query + 8's
  k += head, v += head;

  unsigned queries[DEPTH / 16][4];
  start_copy<THREADS>(values, q + head + first * depth, length - first, depth);
  start_copy<THREADS>(keys, k, length, depth);
  finish_copies();
#pragma unroll
  for (int d = 0; d < DEPTH / 16; ++d)
    load_matrices(queries[d], &values[own + lane % 16][16 * d + lane / 16 * 8]);

  float sums[DEPTH / 8][4] = {}, totals[2] = {}, peaks[2] = {-INFINITY, -INFINITY};
  float scale = rsqrtf(depth) * 1.44269504f;  // log2(e), since the card's exponential is 2^x
  for (int start = 0; start < end; start += TILE_ROWS) {
    finish_copies();
    start_copy<THREADS>(values, v + start * depth, length - start, depth);
    float scores[TILE_ROWS / 8][4] = {};
#pragma unroll
    for (int d = 0; d < DEPTH / 16; ++d)
#pragma unroll
      for (int n = 0; n < TILE_ROWS / 8; n += 2) {
        unsigned b[4];
        load_matrices(b, &keys[8 * n + lane % 8 + lane / 16 * 8][16 * d + (lane & 8)]);
        mma(scores[n], queries[d], b[0], b[1]);
        mma(scores[n + 1], queries[d], b[2], b[3]);
      }
    finish_copies();

    if (int next = start + TILE_ROWS; next < end)
      start_copy<THREADS>(keys, k + next * depth, length - next, depth);
    else  // only the last tile can hold keys that are not seen
#pragma unroll
      for (int n = 0; n < TILE_ROWS / 8; ++n)
        for (int i = 0; i < 4; ++i) {
          int key = start + 8 * n + lane % 4 * 2 + i % 2;
          if (key >= length || (causal && key > query + i / 2 * 8)) scores[n][i] = -INFINITY;
        }

#pragma unroll
    for (int r = 0; r < 2; ++r) {
      float higher = peaks[r];
      for (auto& each : scores) higher = fmaxf(higher, fmaxf(each[2 * r], each[2 * r + 1]));
      higher = fmaxf(higher, __shfl_xor_sync(0xffffffff, higher, 1));
      higher = fmaxf(higher, __shfl_xor_sync(0xffffffff, higher, 2));
      float rescale = power_of_two((peaks[r] - higher) * scale);
      peaks[r] = higher;
      totals[r] *= rescale;
      for (int i = 2 * r; i < 2 * r + 2; ++i) {
        for (auto& each : sums) each[i] *= rescale;
        for (auto& each : scores) totals[r] += each[i] = power_of_two((each[i] - higher) * scale);
      }
    }

#pragma unroll
    for (int n = 0; n < TILE_ROWS / 8; n += 2) {
      float(&left)[4] = scores[n], (&right)[4] = scores[n + 1];
      unsigned shares[4] = {paired(left[0], left[1]), paired(left[2], left[3]),
                            paired(right[0], right[1]), paired(right[2], right[3])};
#pragma unroll
      for (int d = 0; d < DEPTH / 8; d += 2) {
        unsigned b[4];
        load_transposed(b, &values[8 * n + lane % 16][8 * d + lane / 16 * 8]);
        mma(sums[d], shares, b[0], b[1]);
        mma(sums[d + 1], shares, b[2], b[3]);
      }
    }
  }

#pragma unroll
  for (int r = 0; r < 2; ++r, query += 8) {
    totals[r] += __shfl_xor_sync(0xffffffff, totals[r], 1);
    float inverse = 1.0f / (totals[r] + __shfl_xor_sync(0xffffffff, totals[r], 2));
#pragma unroll
    for (int d = 0; d < DEPTH / 8; ++d)
      for (int i = 0, col = 8 * d + lane % 4 * 2; i < 2; ++i, ++col)
        if (query < length && col < depth)
          o[head + query * depth + col] = sums[d][2 * r + i] * inverse;
  }
}

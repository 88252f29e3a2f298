// The tensor cores take 16-bit numbers as they are, and add their products in float. Eight
// warps share a SIDE x SIDE of c, and the next terms are copied in while these are used.
//
// Much slower where a row is no multiple of 8 elements, as at 785: a copy moves 16 aligned
// bytes, so there each thread must carry the elements itself, one by one.
#include "common/product16.cuh"

[[maybe_unused]] constexpr int TERMS = 32;

template <int SIDE, bool BY_ROWS>
__global__ void __launch_bounds__(THREADS, 2)
product(const floatX* a, const floatX* b, const floatX* bias, floatX* c, int m, int n, int k,
        int a_pitch, int b_pitch) {
  // The 8 spare elements put the rows of one ldmatrix in different banks.
  constexpr int B_ROWS = BY_ROWS ? SIDE : TERMS, B_COLS = BY_ROWS ? TERMS : SIDE;
  __shared__ alignas(16) floatX a_tiles[2][SIDE][TERMS + 8], b_tiles[2][B_ROWS][B_COLS + 8];
  int top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
  auto request = [&](int turn, int start) {
    auto in_a = [&](int row, int col) { return &a_tiles[turn][row][col]; };
    auto in_b = [&](int row, int col) { return &b_tiles[turn][row][col]; };
    start_tile<SIDE, TERMS>(a, m, a_pitch, top, start, in_a);
    if (BY_ROWS) start_tile<B_ROWS, B_COLS>(b, n, b_pitch, left, start, in_b);
    else start_tile<B_ROWS, B_COLS>(b, k, b_pitch, start, left, in_b);
  };

  // The warps stand 2 x 4, and each has DOWN x ACROSS products of 16 x 8.
  constexpr int DOWN = SIDE / 32, ACROSS = SIDE / 32;
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int row = warp / 4 * 16 * DOWN, col = warp % 4 * 8 * ACROSS;
  float sums[DOWN][ACROSS][4] = {};

  request(0, 0);
  for (int start = 0, turn = 0; start < k; start += TERMS, turn ^= 1) {
    finish_copies();
    if (start + TERMS < k) request(turn ^ 1, start + TERMS);
#pragma unroll
    for (int d = 0; d < TERMS; d += 16) {
      unsigned as[DOWN][4], bs[4];
#pragma unroll
      for (int i = 0; i < DOWN; ++i)
        load_matrices(as[i], &a_tiles[turn][row + 16 * i + lane % 16][d + lane / 16 * 8]);
#pragma unroll
      for (int j = 0; j < ACROSS; j += 2) {
        int first = col + 8 * j + lane / 16 * 8;
        if (BY_ROWS) load_matrices(bs, &b_tiles[turn][first + lane % 8][d + (lane & 8)]);
        else load_transposed(bs, &b_tiles[turn][d + lane % 16][first]);
#pragma unroll
        for (int i = 0; i < DOWN; ++i) {
          mma(sums[i][j], as[i], bs[0], bs[1]);
          mma(sums[i][j + 1], as[i], bs[2], bs[3]);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < DOWN; ++i)
#pragma unroll
    for (int j = 0; j < ACROSS; ++j)
      store_sums(sums[i][j], bias, c, m, n, top + row + 16 * i, left + col + 8 * j);
}

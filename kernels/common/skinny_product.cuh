// x w^T for 16 samples and 8 x TILES outputs. Each weight is used once, so it goes from
// memory straight into a tensor core's operand. The block's warps split the inputs.
//
// Rows of 785 floats start at four different offsets from a 16-byte boundary, but every
// fourth row starts at the same one. So a block takes every fourth row, and begins that
// many floats early: its loads of w are all aligned, and only the small x goes singly.
#pragma once
#include "common/load_once.cuh"
#include "common/three_tf32.cuh"

constexpr int WARPS = 16;

struct alignas(16) Quad {
  float values[4];
};

template <bool WHOLE, bool ALIGNED, int N>
__device__ void load(Quad (&quads)[N], const float* const (&matrices)[N],
                     int row, int k, int length) {
  for (int n = 0; n < N; ++n) {
    const float* from = matrices[n] + row + k;
    if constexpr (WHOLE && ALIGNED)
      quads[n] = *reinterpret_cast<const Quad*>(from);
    else
      for (int i = 0; i < 4; ++i)
        quads[n].values[i] = WHOLE || unsigned(k + i) < length ? from[i] : 0.0f;
  }
}

// It takes N matrices each of x and w, and makes N results from PARTS products. of_x and
// of_w take (part, quads, i), and give a product's factors from the N matrices' i-th
// values. Products beyond the N-th add to the last result.
template <int TILES, bool ALIGNED, int PARTS, int N, class OfX, class OfW, class Store>
__device__ void skinny_product(const float* const (&x)[N], const float* const (&w)[N],
                               int batch, int inputs, int outputs,
                               OfX of_x, OfW of_w, Store store) {
  constexpr int APART = ALIGNED ? 1 : 4, STRIDE = 16 * WARPS;
  // Few tiles need more steps in flight, to keep the memory bus full.
  constexpr int STEPS = N * TILES >= 4 ? 1 : 4 / (N * TILES);
  int warp = threadIdx.x / 32, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  int top = blockIdx.y * 16;
  int left = blockIdx.x / APART * APART * 8 * TILES + blockIdx.x % APART;
  if (left >= outputs) return;
  int last = outputs - 1 - (outputs - 1 - left) % APART;
  auto w_row = [&](int j) { return min(left + (8 * j + g) * APART, last) * inputs; };
  auto x_row = [&](int r) { return min(top + 8 * r + g, batch - 1) * inputs; };
  float sums[N][TILES][4] = {};

  for (int start = warp * 16 - left * inputs % 4; start < inputs; start += STEPS * STRIDE) {
    Quad xs[STEPS][2][N], ws[STEPS][TILES][N];
#pragma unroll
    for (int s = 0; s < STEPS; ++s) {
      // A sum does not care which term goes where, so a lane takes four neighbours.
      int first = start + s * STRIDE, k = first + 4 * t;
      if (first >= 0 && first + 16 <= inputs) {
        for (int j = 0; j < TILES; ++j)
          for (int n = 0; n < N; ++n)
            ws[s][j][n] = load_once(reinterpret_cast<const Quad*>(w[n] + w_row(j) + k));
        for (int r = 0; r < 2; ++r) load<true, ALIGNED>(xs[s][r], x, x_row(r), k, inputs);
      } else {
        for (int j = 0; j < TILES; ++j) load<false, false>(ws[s][j], w, w_row(j), k, inputs);
        for (int r = 0; r < 2; ++r) load<false, false>(xs[s][r], x, x_row(r), k, inputs);
      }
    }
#pragma unroll
    for (int turn = 0; turn < STEPS * PARTS; ++turn) {
      int s = turn / PARTS, part = turn % PARTS;
      Split a[2][4], b[2][2];
      for (int e = 0; e < 8; ++e) a[e / 4][e % 4] = split(of_x(part, xs[s][e % 2], e / 2));
#pragma unroll
      for (int j = 0; j < TILES; ++j) {
        for (int e = 0; e < 4; ++e) b[e / 2][e % 2] = split(of_w(part, ws[s][j], e));
        add_product(sums[min(part, N - 1)][j], a, b);
      }
    }
  }

  __shared__ float of_warp[WARPS][N * 8 * TILES][16];
#pragma unroll
  for (int j = 0; j < N * TILES; ++j)
    for (int e = 0; e < 4; ++e)
      of_warp[warp][8 * j + 2 * t + e % 2][g + e / 2 * 8] = sums[j / TILES][j % TILES][e];
  __syncthreads();
  for (int col = threadIdx.x / 16; col < N * 8 * TILES; col += 2 * WARPS) {
    int row = threadIdx.x % 16, output = left + col % (8 * TILES) * APART;
    float sum = 0.0f;
    for (int each = 0; each < WARPS; ++each) sum += of_warp[each][col][row];
    if (top + row < batch && output < outputs)
      store(col / (8 * TILES), top + row, output, sum);
  }
}

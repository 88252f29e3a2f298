// A block's ROWS x COLS of a product, on tensor cores, fed by a pipeline of asynchronous
// copies: while one stage is multiplied, the next two are on their way.
#pragma once
#include "common/async_tile.cuh"
#include "common/three_tf32.cuh"

[[maybe_unused]] constexpr int TERMS = 32, STAGES = 3;

// The padding lets a warp read a fragment from 32 different banks.
template <int ROWS>
using TermsAcross = float[ROWS][TERMS + 4];
template <int COLS>
using TermsDown = float[TERMS][COLS + 8];

// A Stage has a tile `a` of TermsAcross. fill(stage, first_term) starts its copies,
// b(stage, term, col) reads the other operand, and store(row, col, sum) takes a result.
template <int ROWS, int COLS, class Stage, class Fill, class B, class Store>
__device__ void tensor_product(int first_term, int end_term, Fill fill, B b, Store store) {
  extern __shared__ __align__(16) float memory[];
  Stage* stages = reinterpret_cast<Stage*>(memory);
  constexpr int DOWN = ROWS / 32, ACROSS = COLS / 32;  // fragments, for 2 x 4 warps
  int warp = threadIdx.x / 32, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  int top = warp / 4 * (ROWS / 2), left = warp % 4 * (COLS / 4);
  float sums[DOWN][ACROSS][4] = {};

  auto request = [&](int turn) {
    int start = first_term + turn * TERMS;
    if (start < end_term) fill(stages[turn % STAGES], start);
    close_group();
  };
  for (int turn = 0; turn < STAGES - 1; ++turn) request(turn);

  for (int turn = 0; first_term + turn * TERMS < end_term; ++turn) {
    wait_for_groups<STAGES - 2>();
    __syncthreads();  // this stage has landed, and the last one is free
    const Stage& stage = stages[turn % STAGES];
#pragma unroll
    for (int d = 0; d < TERMS; d += 16) {
      Split of_b[ACROSS][2][2];
      for (int j = 0; j < ACROSS; ++j)
        for (int e = 0; e < 4; ++e)
          of_b[j][e / 2][e % 2] = split(b(stage, d + 4 * e + t, left + 8 * j + g));
#pragma unroll
      for (int i = 0; i < DOWN; ++i) {
        Split of_a[2][4];
        for (int e = 0; e < 8; ++e)
          of_a[e / 4][e % 4] =
              split(stage.a[top + 16 * i + e % 2 * 8 + g][d + e / 2 * 4 + t]);
        for (int j = 0; j < ACROSS; ++j) add_product(sums[i][j], of_a, of_b[j]);
      }
      // Two warps share a tensor core. They take turns to stop and request the next copies.
      if (d == warp / 4 * 16) request(turn + STAGES - 1);
    }
  }

#pragma unroll
  for (int j = 0; j < ACROSS; ++j)
#pragma unroll
    for (int i = 0; i < DOWN; ++i)
      for (int e = 0; e < 4; ++e)
        store(blockIdx.y * ROWS + top + 16 * i + e / 2 * 8 + g,
              blockIdx.x * COLS + left + 8 * j + 2 * t + e % 2, sums[i][j][e]);
}

// x w^T, with each weight passed through `change`.
template <int ROWS, int COLS, class Change, class Store>
__device__ void tensor_layer(const float* x, const float* w, int batch, int inputs,
                             int outputs, int first, int end, Change change, Store store) {
  struct Stage {
    TermsAcross<ROWS> a;
    TermsAcross<COLS> b;
  };
  tensor_product<ROWS, COLS, Stage>(
      first, end,
      [&](Stage& stage, int start) {
        copy_tile<TERMS>(stage.a, x, batch, inputs, blockIdx.y * ROWS, start);
        copy_tile<TERMS>(stage.b, w, outputs, inputs, blockIdx.x * COLS, start);
      },
      [&](const Stage& stage, int term, int col) { return change(stage.b[col][term]); },
      [&](int sample, int output, float sum) {
        if (sample < batch && output < outputs) store(sample, output, sum);
      });
}

// The arithmetic of linear/register_tiled.cu, for the kernels that differ from it only in
// how they load.
#pragma once
#include "common/array_element.cuh"

constexpr int TILE = 64;       // a block computes TILE x TILE outputs,
constexpr int DEPTH = 16;      // DEPTH inputs at a time,
constexpr int PER_THREAD = 4;  // and each of its threads PER_THREAD x PER_THREAD of them
constexpr int SIDE = TILE / PER_THREAD;
constexpr int THREADS = SIDE * SIDE;

// Indexed [input][row]. The extra column spreads one row's inputs over different banks.
using Tile = float[DEPTH][TILE + 1];

struct RegisterTile {
  float sums[PER_THREAD][PER_THREAD] = {};
  int row = threadIdx.x / SIDE, col = threadIdx.x % SIDE;

  __device__ void accumulate(const Tile& x_tile, const Tile& w_tile) {
    for (int k = 0; k < DEPTH; ++k)
      for (int i = 0; i < PER_THREAD; ++i)
        for (int j = 0; j < PER_THREAD; ++j)
          sums[i][j] += x_tile[k][row + i * SIDE] * w_tile[k][col + j * SIDE];
  }

  __device__ void store(const ArrayElement* b, ArrayElement* y, int batch, int outputs) const {
    for (int i = 0; i < PER_THREAD; ++i)
      for (int j = 0; j < PER_THREAD; ++j) {
        int sample = blockIdx.y * TILE + row + i * SIDE,
            output = blockIdx.x * TILE + col + j * SIDE;
        if (sample < batch && output < outputs)
          y[(size_t)sample * outputs + output] = sums[i][j] + float(b[output]);
      }
  }
};

// The loads of matmul/vectorised.cu, in two steps: into registers, then into the tiles.
#pragma once
#include "common/array_element.cuh"
#include "common/matmul_tiles.cuh"
#include "common/ragged_pack.cuh"

struct TileLoader {
  static constexpr int FLOATS = BLOCK_TILE * DEPTH, STEP = THREADS * PACK_SIZE;
  static constexpr int ROUNDS = (FLOATS + STEP - 1) / STEP;
  Pack from_a[ROUNDS], from_b[ROUNDS];

  __device__ void fetch(const ArrayElement* a, const ArrayElement* b, int m, int n, int k,
                        int start) {
    for (int round = 0; round < ROUNDS; ++round) {
      unsigned slot = round * STEP + threadIdx.x * PACK_SIZE;
      if (FLOATS < STEP && slot >= FLOATS) return;
      int row = blockIdx.y * BLOCK_TILE + slot / DEPTH, term = start + slot / BLOCK_TILE;
      int col = blockIdx.x * BLOCK_TILE + slot % BLOCK_TILE;
      from_a[round] = row < m ? load_pack(a + row * k, start + slot % DEPTH, k) : Pack{};
      from_b[round] = term < k ? load_pack(b + term * n, col, n) : Pack{};
    }
  }

  __device__ void deliver(Tiles& tiles) const {
    for (int round = 0; round < ROUNDS; ++round) {
      unsigned slot = round * STEP + threadIdx.x * PACK_SIZE;
      if (FLOATS < STEP && slot >= FLOATS) return;
      for (int i = 0; i < PACK_SIZE; ++i)
        tiles.a[slot % DEPTH + i][slot / DEPTH] = from_a[round].values[i];
      ArrayElement* place = &tiles.b[slot / BLOCK_TILE][slot % BLOCK_TILE];
      *reinterpret_cast<Pack*>(place) = from_b[round];
    }
  }
};

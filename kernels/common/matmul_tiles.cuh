// A block computes BLOCK_TILE x BLOCK_TILE outputs, DEPTH terms at a time, and each of
// its threads THREAD_TILE x THREAD_TILE of them.
#pragma once
#include "common/array_element.cuh"

constexpr int SIDE = BLOCK_TILE / THREAD_TILE;
constexpr int THREADS = SIDE * SIDE;

// Both are indexed [term][row or column], so that a thread's values are neighbours and
// load four at a time. The spare columns spread a row of a over more banks.
struct alignas(16) Tiles {
  ArrayElement a[DEPTH][BLOCK_TILE + 4], b[DEPTH][BLOCK_TILE];
};

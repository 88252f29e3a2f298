// A TILE x TILE piece of a matrix in shared memory, for a block of TILE x TILE threads.
#pragma once

// The extra column lets a warp read down a column without bank conflicts.
using Tile = float[TILE][TILE + 1];

// Neighbouring threads load neighbouring floats. Zeros stand in past the edges.
__device__ inline void load_tile(Tile& tile, const float* matrix, int rows, int cols,
                                 int first_row, int first_col) {
  int row = first_row + threadIdx.y, col = first_col + threadIdx.x;
  bool inside = row < rows && col < cols;
  tile[threadIdx.y][threadIdx.x] = inside ? matrix[row * cols + col] : 0.0f;
}

// The product of matmul/register_tiles.cu, for matrices that are given as functions:
// a(row, term), b(term, col) and store(row, col, sum). Rows run along blockIdx.y.
#pragma once

constexpr int DEPTH = 16, THREAD_TILE = 4;
constexpr int SIDE = BLOCK_TILE / THREAD_TILE;
constexpr int THREADS = SIDE * SIDE;

// Which index of an operand neighbouring threads step along, so that they coalesce.
enum Along { TERMS, SIDES };

using Tile = float[DEPTH][BLOCK_TILE + 4];

template <Along ALONG, class Read>
__device__ void load_tile(Tile& tile, int first, int count, int start, int end,
                          Read read) {
#pragma unroll
  for (int round = 0; round < BLOCK_TILE * DEPTH / THREADS; ++round) {
    unsigned slot = round * THREADS + threadIdx.x;
    int d = ALONG == TERMS ? slot % DEPTH : slot / BLOCK_TILE;
    int i = ALONG == TERMS ? slot / DEPTH : slot % BLOCK_TILE;
    tile[d][i] = first + i < count && start + d < end ? read(first + i, start + d) : 0.0f;
  }
}

template <Along A_ALONG, Along B_ALONG, class A, class B, class Store>
__device__ void tiled_product(int rows, int cols, int first_term, int end_term,
                              A a, B b, Store store) {
  __shared__ __align__(16) Tile a_tile, b_tile;
  int first_row = blockIdx.y * BLOCK_TILE, first_col = blockIdx.x * BLOCK_TILE;
  int row = threadIdx.x / SIDE * THREAD_TILE, col = threadIdx.x % SIDE * THREAD_TILE;
  float sums[THREAD_TILE][THREAD_TILE] = {};
  auto b_by_col = [&](int j, int term) { return b(term, j); };

  for (int start = first_term; start < end_term; start += DEPTH) {
    load_tile<A_ALONG>(a_tile, first_row, rows, start, end_term, a);
    load_tile<B_ALONG>(b_tile, first_col, cols, start, end_term, b_by_col);
    __syncthreads();
    for (int d = 0; d < DEPTH; ++d)
      for (int i = 0; i < THREAD_TILE; ++i)
        for (int j = 0; j < THREAD_TILE; ++j)
          sums[i][j] += a_tile[d][row + i] * b_tile[d][col + j];
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < THREAD_TILE; ++i)
#pragma unroll
    for (int j = 0; j < THREAD_TILE; ++j)
      if (first_row + row + i < rows && first_col + col + j < cols)
        store(first_row + row + i, first_col + col + j, sums[i][j]);
}

// Each thread keeps a square of outputs in registers. At 8 x 8, 16 values from shared
// memory feed 64 multiply-adds, where 2 fed 1: arithmetic becomes the limit.
//
// Slower up to about 1024 cubed, where large tiles make too few blocks for the card:
// 64, for an H100's 132 multiprocessors.
#include "common/float_x.cuh"
#include "common/matmul_tiles.cuh"

__global__ void __launch_bounds__(THREADS)
matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  __shared__ Tiles tiles;
  int first_row = blockIdx.y * BLOCK_TILE, first_col = blockIdx.x * BLOCK_TILE;
  int row = threadIdx.x / SIDE * THREAD_TILE, col = threadIdx.x % SIDE * THREAD_TILE;
  float sums[THREAD_TILE][THREAD_TILE] = {};

  for (int start = 0; start < k; start += DEPTH) {
    for (int slot = threadIdx.x; slot < BLOCK_TILE * DEPTH; slot += THREADS) {
      int r = slot / DEPTH, d = slot % DEPTH;
      bool inside = first_row + r < m && start + d < k;
      tiles.a[d][r] = inside ? a[(first_row + r) * k + start + d] : floatX();
    }
    for (int slot = threadIdx.x; slot < BLOCK_TILE * DEPTH; slot += THREADS) {
      int d = slot / BLOCK_TILE, j = slot % BLOCK_TILE;
      bool inside = start + d < k && first_col + j < n;
      tiles.b[d][j] = inside ? b[(start + d) * n + first_col + j] : floatX();
    }
    __syncthreads();
    for (int d = 0; d < DEPTH; ++d)
      for (int i = 0; i < THREAD_TILE; ++i)
        for (int j = 0; j < THREAD_TILE; ++j)
          sums[i][j] += float(tiles.a[d][row + i]) * float(tiles.b[d][col + j]);
    __syncthreads();
  }

  for (int i = 0; i < THREAD_TILE; ++i)
    for (int j = 0; j < THREAD_TILE; ++j)
      if (first_row + row + i < m && first_col + col + j < n)
        c[(first_row + row + i) * n + first_col + col + j] = sums[i][j];
}

// The tiles are loaded PACK_SIZE elements at a time, so fewer instructions and fewer
// waits stand between one round of arithmetic and the next. Rows that start off a pack
// boundary, as most do at 4097, fall back to single loads, which can be a little slower.
//
// On a large matrix it gains little by itself, because bank conflicts are the limit.
// The next rung removes them.
#include "common/float_x.cuh"
#include "common/matmul_tiles.cuh"
#include "common/ragged_pack.cuh"

constexpr int PACKS = BLOCK_TILE * DEPTH / PACK_SIZE;

__global__ void __launch_bounds__(THREADS)
matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  __shared__ Tiles tiles;
  int first_row = blockIdx.y * BLOCK_TILE, first_col = blockIdx.x * BLOCK_TILE;
  int row = threadIdx.x / SIDE * THREAD_TILE, col = threadIdx.x % SIDE * THREAD_TILE;
  float sums[THREAD_TILE][THREAD_TILE] = {};

  for (int start = 0; start < k; start += DEPTH) {
    for (int slot = threadIdx.x; slot < PACKS; slot += THREADS) {
      int r = slot * PACK_SIZE / DEPTH, d = slot * PACK_SIZE % DEPTH;
      Pack pack = {};
      if (first_row + r < m) pack = load_pack(a + (first_row + r) * k, start + d, k);
      for (int i = 0; i < PACK_SIZE; ++i) tiles.a[d + i][r] = pack.values[i];
    }
    for (int slot = threadIdx.x; slot < PACKS; slot += THREADS) {
      int d = slot * PACK_SIZE / BLOCK_TILE, j = slot * PACK_SIZE % BLOCK_TILE;
      Pack pack = {};
      if (start + d < k) pack = load_pack(b + (start + d) * n, first_col + j, n);
      *reinterpret_cast<Pack*>(&tiles.b[d][j]) = pack;
    }
    __syncthreads();
    for (int d = 0; d < DEPTH; ++d)
      for (int i = 0; i < THREAD_TILE; ++i)
        for (int j = 0; j < THREAD_TILE; ++j)
          sums[i][j] += float(tiles.a[d][row + i]) * float(tiles.b[d][col + j]);
    __syncthreads();
  }

  for (int i = 0; i < THREAD_TILE; ++i)
    for (int j = 0; j < THREAD_TILE; j += PACK_SIZE) {
      Pack pack;
      for (int p = 0; p < PACK_SIZE; ++p) pack.values[p] = sums[i][j + p];
      if (first_row + row + i < m)
        store_pack(c + (first_row + row + i) * n, first_col + col + j, n, pack);
    }
}

// Each warp takes a compact rectangle of the block's outputs, not two long strips. It
// reads fewer different values from shared memory, and its lanes read neighbouring
// groups of four, so no two meet in a bank.
#include "common/float_x.cuh"
#include "common/matmul_loads.cuh"

// A warp's lanes form a 4 x 8 grid, and each takes squares of 4 x 4 outputs.
constexpr int WARP_ROWS = 4 * THREAD_TILE, WARP_COLS = 8 * THREAD_TILE;

struct WarpTile {
  float sums[THREAD_TILE][THREAD_TILE] = {};
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int top = warp / (BLOCK_TILE / WARP_COLS) * WARP_ROWS + lane / 8 * 4;
  int left = warp % (BLOCK_TILE / WARP_COLS) * WARP_COLS + lane % 8 * 4;

  __device__ int row(int i) const { return top + i / 4 * 16 + i % 4; }
  __device__ int col(int j) const { return left + j / 4 * 32 + j % 4; }

  __device__ void accumulate(const Tiles& tiles) {
#pragma unroll
    for (int d = 0; d < DEPTH; ++d)
      for (int i = 0; i < THREAD_TILE; ++i)
        for (int j = 0; j < THREAD_TILE; ++j)
          sums[i][j] += float(tiles.a[d][row(i)]) * float(tiles.b[d][col(j)]);
  }

  __device__ void store(floatX* c, int m, int n) const {
#pragma unroll
    for (int i = 0; i < THREAD_TILE; ++i)
      for (int j = 0; j < THREAD_TILE; j += PACK_SIZE) {
        Pack pack;
        for (int p = 0; p < PACK_SIZE; ++p) pack.values[p] = sums[i][j + p];
        int r = blockIdx.y * BLOCK_TILE + row(i);
        if (r < m) store_pack(c + r * n, blockIdx.x * BLOCK_TILE + col(j), n, pack);
      }
  }
};

__global__ void __launch_bounds__(THREADS)
matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  __shared__ Tiles tiles;
  TileLoader loader;
  WarpTile mine;
  for (int start = 0; start < k; start += DEPTH) {
    loader.fetch(a, b, m, n, k, start);
    loader.deliver(tiles);
    __syncthreads();
    mine.accumulate(tiles);
    __syncthreads();
  }
  mine.store(c, m, n);
}

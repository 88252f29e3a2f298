// The next tiles are fetched before the arithmetic on these ones, so the loads' latency
// passes while the warp works. They land in a second buffer, which no thread is reading,
// and that saves one of the two barriers.
#include "common/float_x.cuh"
#include "common/matmul_loads.cuh"
#include "common/warp_tile.cuh"

// Left alone, the compiler takes so many registers that half as many threads fit.
// At DEPTH 16 this limit makes it spill, and the rung loses its gain.
__global__ void __launch_bounds__(THREADS, (512 + THREADS - 1) / THREADS)
matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  __shared__ Tiles tiles[2];
  TileLoader loader;
  WarpTile mine;
  loader.fetch(a, b, m, n, k, 0);
  for (int start = 0, turn = 0; start < k; start += DEPTH, turn ^= 1) {
    loader.deliver(tiles[turn]);
    __syncthreads();
    if (start + DEPTH < k) loader.fetch(a, b, m, n, k, start + DEPTH);
    mine.accumulate(tiles[turn]);
  }
  mine.store(c, m, n);
}

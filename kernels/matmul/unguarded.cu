// Every guard and alignment test takes an issue slot from a multiply-add. So a block that
// lies wholly inside aligned matrices runs a loop with none, and only the others keep them.
// It then has registers to spare for DEPTH 16, where it is fastest.
#include "common/float_x.cuh"
#include "common/matmul_loads.cuh"
#include "common/warp_tile.cuh"

// The assembler saves registers by putting loads off, but never past a barrier. A shallow
// tile leaves too little arithmetic after them to hide their wait, so there they go first.
constexpr bool FETCH_EARLY = DEPTH < 16;

template <class Fetch>
__device__ void multiply(Tiles (&tiles)[2], WarpTile& mine, int k, Fetch fetch) {
  TileLoader loader;
  fetch(loader, 0);
  for (int start = 0, turn = 0; start < k; start += DEPTH, turn ^= 1) {
    loader.deliver(tiles[turn]);
    if (FETCH_EARLY && start + DEPTH < k) fetch(loader, start + DEPTH);
    __syncthreads();
    if (!FETCH_EARLY && start + DEPTH < k) fetch(loader, start + DEPTH);
    mine.accumulate(tiles[turn]);
  }
}

__global__ void __launch_bounds__(THREADS, (512 + THREADS - 1) / THREADS)
matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  __shared__ Tiles tiles[2];
  WarpTile mine;
  bool inside = (blockIdx.y + 1) * BLOCK_TILE <= m && (blockIdx.x + 1) * BLOCK_TILE <= n;
  if (inside && n % PACK_SIZE == 0 && k % DEPTH == 0) {
    unsigned slot = threadIdx.x * PACK_SIZE;
    const floatX* own_a = a + (blockIdx.y * BLOCK_TILE + slot / DEPTH) * k + slot % DEPTH;
    const floatX* own_b =
        b + slot / BLOCK_TILE * n + blockIdx.x * BLOCK_TILE + slot % BLOCK_TILE;
    multiply(tiles, mine, k, [&](TileLoader& loader, int) {
      constexpr int STEP = TileLoader::STEP;
      if (TileLoader::FLOATS < STEP && slot >= TileLoader::FLOATS) return;
      for (int r = 0; r < TileLoader::ROUNDS; ++r) {
        loader.from_a[r] = *reinterpret_cast<const Pack*>(own_a + r * STEP / DEPTH * k);
        loader.from_b[r] = *reinterpret_cast<const Pack*>(
            own_b + r * STEP / BLOCK_TILE * n + r * STEP % BLOCK_TILE);
      }
      own_a += DEPTH, own_b += DEPTH * n;
    });
  } else {
    multiply(tiles, mine, k, [&](TileLoader& loader, int start) {
      loader.fetch(a, b, m, n, k, start);
    });
  }
  mine.store(c, m, n);
}

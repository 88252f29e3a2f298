// A real fix that needs no copy: cut each row at the pack boundaries of memory, not of the
// row. Whole packs load in one instruction; the head before the first boundary and the tail
// after the last go one by one.
//
// Slower than padded_rows wherever the tiles do more work than the copy did: lanes with
// a head or a tail make their whole warp take both paths.
#include "common/float_x.cuh"
#include "common/pack.cuh"
#include "common/register_tile.cuh"

__device__ void load_tile(Tile& tile, const floatX* matrix, int first_row, int rows,
                          int start, int inputs) {
  constexpr int PACKS = DEPTH / PACK_SIZE;
  for (int slot = threadIdx.x; slot < TILE * PACKS; slot += THREADS) {
    int r = slot / PACKS;
    const floatX* row = matrix + (size_t)(first_row + r) * inputs;
    // How many elements lie before the first boundary.
    int head = -reinterpret_cast<size_t>(row) / sizeof(floatX) % PACK_SIZE;
    int k = head + slot % PACKS * PACK_SIZE;
    int length = first_row + r < rows ? min(DEPTH, inputs - start) : 0;

    // The last slot of a row holds its tail, and wraps round to take its head.
    Pack pack = {};
    if (k + PACK_SIZE <= length)
      pack = *reinterpret_cast<const Pack*>(row + start + k);
    else
      for (int i = 0; i < PACK_SIZE; ++i)
        if ((k + i) % DEPTH < length) pack.values[i] = row[start + (k + i) % DEPTH];
    for (int i = 0; i < PACK_SIZE; ++i) tile[(k + i) % DEPTH][r] = pack.values[i];
  }
}

__global__ void linear(const floatX* x, const floatX* w, const floatX* b, floatX* y,
                       int batch, int inputs, int outputs) {
  __shared__ Tile x_tile, w_tile;
  RegisterTile mine;
  for (int start = 0; start < inputs; start += DEPTH) {
    load_tile(w_tile, w, blockIdx.x * TILE, outputs, start, inputs);
    load_tile(x_tile, x, blockIdx.y * TILE, batch, start, inputs);
    __syncthreads();
    mine.accumulate(x_tile, w_tile);
    __syncthreads();
  }
  mine.store(b, y, batch, outputs);
}

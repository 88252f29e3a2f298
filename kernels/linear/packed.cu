// The register tiles again, loaded PACK_SIZE elements at a time: fewer instructions
// move the same bytes. FAULTY unless inputs is a multiple of PACK_SIZE.
#include "common/float_x.cuh"
#include "common/pack.cuh"
#include "common/register_tile.cuh"
__device__ void load_tile(Tile& tile, const floatX* matrix, int first_row, int rows,
                          int start, int inputs) {
  constexpr int PACKS = DEPTH / PACK_SIZE;
  for (int slot = threadIdx.x; slot < TILE * PACKS; slot += THREADS) {
    int r = slot / PACKS, k = slot % PACKS * PACK_SIZE;
    const floatX* row = matrix + (size_t)(first_row + r) * inputs;
    Pack pack = {};
    if (first_row + r < rows && start + k < inputs)
      pack = *reinterpret_cast<const Pack*>(row + start + k);
    for (int i = 0; i < PACK_SIZE; ++i) tile[k + i][r] = pack.values[i];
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

// A real fix: copy x and w into rows whose stride is a multiple of PACK_SIZE. Every pack is
// then aligned, and a row's last pack ends in zeros. The copy is timed too; a library would
// pad its weights only once.
//
// Slower than packed by the time of the copy.
#include "common/float_x.cuh"
#include "common/pack.cuh"
#include "common/register_tile.cuh"

__global__ void pad_rows(const floatX* matrix, floatX* padded, int inputs, int stride) {
  size_t row = blockIdx.x;
  for (int k = threadIdx.x; k < stride; k += blockDim.x)
    padded[row * stride + k] = k < inputs ? matrix[row * inputs + k] : floatX();
}

__device__ void load_tile(Tile& tile, const floatX* matrix, int first_row, int rows,
                          int start, int stride) {
  constexpr int PACKS = DEPTH / PACK_SIZE;
  for (int slot = threadIdx.x; slot < TILE * PACKS; slot += THREADS) {
    int r = slot / PACKS, k = slot % PACKS * PACK_SIZE;
    const floatX* row = matrix + (size_t)(first_row + r) * stride;
    Pack pack = {};
    if (first_row + r < rows && start + k < stride)
      pack = *reinterpret_cast<const Pack*>(row + start + k);
    for (int i = 0; i < PACK_SIZE; ++i) tile[k + i][r] = pack.values[i];
  }
}

__global__ void linear(const floatX* x, const floatX* w, const floatX* b, floatX* y,
                       int batch, int stride, int outputs) {
  __shared__ Tile x_tile, w_tile;
  RegisterTile mine;
  for (int start = 0; start < stride; start += DEPTH) {
    load_tile(w_tile, w, blockIdx.x * TILE, outputs, start, stride);
    load_tile(x_tile, x, blockIdx.y * TILE, batch, start, stride);
    __syncthreads();
    mine.accumulate(x_tile, w_tile);
    __syncthreads();
  }
  mine.store(b, y, batch, outputs);
}

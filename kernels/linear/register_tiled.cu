// Each thread keeps 4 x 4 outputs in registers, so 8 reads of shared memory feed 16
// multiply-adds. That pays once the batch fills the 64 rows of a tile. Below that it
// is slower: there are fewer blocks, and most of the arithmetic is on zeros.
#include "common/float_x.cuh"

constexpr int TILE = 64;       // a block computes TILE x TILE outputs,
constexpr int DEPTH = 16;      // DEPTH inputs at a time,
constexpr int PER_THREAD = 4;  // and each of its threads PER_THREAD x PER_THREAD of them
constexpr int SIDE = TILE / PER_THREAD;
constexpr int THREADS = SIDE * SIDE;

// Indexed [input][row]. The extra column spreads one row's inputs over different banks.
using Tile = float[DEPTH][TILE + 1];

__device__ void load_tile(Tile& tile, const floatX* matrix, int first_row, int rows,
                          int start, int inputs) {
  for (int slot = threadIdx.x; slot < TILE * DEPTH; slot += THREADS) {
    int r = slot / DEPTH, k = slot % DEPTH;
    bool inside = first_row + r < rows && start + k < inputs;
    tile[k][r] = inside ? float(matrix[(size_t)(first_row + r) * inputs + start + k]) : 0.0f;
  }
}

__global__ void linear(const floatX* x, const floatX* w, const floatX* b, floatX* y,
                       int batch, int inputs, int outputs) {
  __shared__ Tile x_tile, w_tile;
  float sums[PER_THREAD][PER_THREAD] = {};
  int row = threadIdx.x / SIDE, col = threadIdx.x % SIDE;

  for (int start = 0; start < inputs; start += DEPTH) {
    load_tile(w_tile, w, blockIdx.x * TILE, outputs, start, inputs);
    load_tile(x_tile, x, blockIdx.y * TILE, batch, start, inputs);
    __syncthreads();
    for (int k = 0; k < DEPTH; ++k)
      for (int i = 0; i < PER_THREAD; ++i)
        for (int j = 0; j < PER_THREAD; ++j)
          sums[i][j] += x_tile[k][row + i * SIDE] * w_tile[k][col + j * SIDE];
    __syncthreads();
  }

  for (int i = 0; i < PER_THREAD; ++i)
    for (int j = 0; j < PER_THREAD; ++j) {
      int sample = blockIdx.y * TILE + row + i * SIDE,
          output = blockIdx.x * TILE + col + j * SIDE;
      if (sample < batch && output < outputs)
        y[(size_t)sample * outputs + output] = sums[i][j] + float(b[output]);
    }
}

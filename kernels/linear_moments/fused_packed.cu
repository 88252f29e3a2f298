// The tiles are deeper and hold packs, so global and shared memory are both read
// PACK_SIZE floats at a time. Unlike linear/packed.cu it tests each pack, so 785 is safe.
#include "common/ragged_pack.cuh"

constexpr int DEPTH = 64, PACKS = DEPTH / PACK_SIZE;
using Tile = Pack[TILE][PACKS + 1];  // the spare pack staggers the rows over the banks

__device__ void load_tile(Tile& tile, const float* matrix, int rows, int cols,
                          int first_row, int first_col) {
  int row = first_row + threadIdx.y;
  for (int p = threadIdx.x; p < PACKS; p += TILE) {
    int col = first_col + p * PACK_SIZE;
    tile[threadIdx.y][p] =
        row < rows ? load_pack(matrix + row * cols, col, cols) : Pack{};
  }
}

__global__ void __launch_bounds__(TILE * TILE)
linear(const float* m_x, const float* v_x, const float* m_w, const float* v_w,
       const float* m_b, const float* v_b, float* m_y, float* v_y,
       int batch, int inputs, int outputs) {
  __shared__ Tile m_x_tile, v_x_tile, m_w_tile, v_w_tile;
  int row = threadIdx.y, col = threadIdx.x;
  float mean = 0.0f, variance = 0.0f;
  for (int start = 0; start < inputs; start += DEPTH) {
    load_tile(m_x_tile, m_x, batch, inputs, blockIdx.y * TILE, start);
    load_tile(v_x_tile, v_x, batch, inputs, blockIdx.y * TILE, start);
    load_tile(m_w_tile, m_w, outputs, inputs, blockIdx.x * TILE, start);
    load_tile(v_w_tile, v_w, outputs, inputs, blockIdx.x * TILE, start);
    __syncthreads();
    for (int p = 0; p < PACKS; ++p) {
      Pack m_xs = m_x_tile[row][p], v_xs = v_x_tile[row][p];
      Pack m_ws = m_w_tile[col][p], v_ws = v_w_tile[col][p];
      for (int k = 0; k < PACK_SIZE; ++k) {
        float mx = m_xs.values[k], vx = v_xs.values[k];
        float mw = m_ws.values[k], vw = v_ws.values[k];
        mean += mw * mx;
        variance += (mw * mw + vw) * vx + vw * mx * mx;
      }
    }
    __syncthreads();
  }
  int sample = blockIdx.y * TILE + row, output = blockIdx.x * TILE + col;
  if (sample >= batch || output >= outputs) return;
  m_y[sample * outputs + output] = mean + m_b[output];
  v_y[sample * outputs + output] = variance + v_b[output];
}

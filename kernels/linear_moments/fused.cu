// One kernel takes all three products from the same four tiles. Each weight is loaded
// once per block, and the squares never leave the registers.
#include "common/square_tile.cuh"

__global__ void __launch_bounds__(TILE * TILE)
linear(const float* m_x, const float* v_x, const float* m_w, const float* v_w,
       const float* m_b, const float* v_b, float* m_y, float* v_y,
       int batch, int inputs, int outputs) {
  __shared__ Tile m_x_tile, v_x_tile, m_w_tile, v_w_tile;
  int row = threadIdx.y, col = threadIdx.x;
  float mean = 0.0f, variance = 0.0f;
  for (int start = 0; start < inputs; start += TILE) {
    load_tile(m_x_tile, m_x, batch, inputs, blockIdx.y * TILE, start);
    load_tile(v_x_tile, v_x, batch, inputs, blockIdx.y * TILE, start);
    load_tile(m_w_tile, m_w, outputs, inputs, blockIdx.x * TILE, start);
    load_tile(v_w_tile, v_w, outputs, inputs, blockIdx.x * TILE, start);
    __syncthreads();
    for (int k = 0; k < TILE; ++k) {
      float mx = m_x_tile[row][k], vx = v_x_tile[row][k];
      float mw = m_w_tile[col][k], vw = v_w_tile[col][k];
      mean += mw * mx;
      variance += (mw * mw + vw) * vx + vw * mx * mx;
    }
    __syncthreads();
  }
  int sample = blockIdx.y * TILE + row, output = blockIdx.x * TILE + col;
  if (sample >= batch || output >= outputs) return;
  m_y[sample * outputs + output] = mean + m_b[output];
  v_y[sample * outputs + output] = variance + v_b[output];
}

// A block stages 16 x 16 tiles of x and w in shared memory, where each value is used 16
// times. Neighbouring threads load neighbouring values, so every sector fetched is put to
// use.
#include "common/float_x.cuh"

constexpr int TILE = 16;

__global__ void linear(const floatX* x, const floatX* w, const floatX* b, floatX* y,
                       int batch, int inputs, int outputs) {
  // The extra column puts the rows of w_tile, which a warp reads side by side, in different
  // banks.
  __shared__ float x_tile[TILE][TILE], w_tile[TILE][TILE + 1];
  int row = threadIdx.y, col = threadIdx.x;
  int sample = blockIdx.y * TILE + row, first_output = blockIdx.x * TILE;

  float sum = 0.0f;
  for (int start = 0; start < inputs; start += TILE) {
    int input = start + col, w_row = first_output + row;
    w_tile[row][col] = w_row < outputs && input < inputs
                           ? float(w[(size_t)w_row * inputs + input]) : 0.0f;
    x_tile[row][col] = sample < batch && input < inputs
                           ? float(x[(size_t)sample * inputs + input]) : 0.0f;
    __syncthreads();
    for (int k = 0; k < TILE; ++k) sum += x_tile[row][k] * w_tile[col][k];
    __syncthreads();
  }

  int output = first_output + col;
  if (sample < batch && output < outputs)
    y[(size_t)sample * outputs + output] = sum + float(b[output]);
}

// Squares of dy and x are staged in shared memory, where each value is used TILE times.
// dy is loaded along its rows, to coalesce, and transposed by how its tile is read.
#include "common/square_tile.cuh"

__global__ void weight_grad(const float* dy, const float* x, float* dw,
                            int batch, int inputs, int outputs) {
  __shared__ Tile dy_tile, x_tile;
  int output = blockIdx.y * TILE + threadIdx.y, input = blockIdx.x * TILE + threadIdx.x;
  float sum = 0.0f;
  for (int start = 0; start < batch; start += TILE) {
    load_tile(dy_tile, dy, batch, outputs, start, blockIdx.y * TILE);
    load_tile(x_tile, x, batch, inputs, start, blockIdx.x * TILE);
    __syncthreads();
    for (int k = 0; k < TILE; ++k)
      sum += dy_tile[k][threadIdx.y] * x_tile[k][threadIdx.x];
    __syncthreads();
  }
  if (output < outputs && input < inputs) dw[output * inputs + input] = sum;
}

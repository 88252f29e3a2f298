// As a matrix library would have it: square some operands, then take three tiled
// products. The weights are read several times, and their squares go out to memory.
#include "common/square_tile.cuh"

__global__ void square_and_add(const float* a, const float* b, float* result, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) result[i] = a[i] * a[i] + (b ? b[i] : 0.0f);
}

// y = x w^T + b. Where b is null, the product is added to y.
__global__ void product(const float* x, const float* w, const float* b, float* y,
                        int batch, int inputs, int outputs) {
  __shared__ Tile x_tile, w_tile;
  int row = threadIdx.y, col = threadIdx.x;
  float sum = 0.0f;
  for (int start = 0; start < inputs; start += TILE) {
    load_tile(x_tile, x, batch, inputs, blockIdx.y * TILE, start);
    load_tile(w_tile, w, outputs, inputs, blockIdx.x * TILE, start);
    __syncthreads();
    for (int k = 0; k < TILE; ++k) sum += x_tile[row][k] * w_tile[col][k];
    __syncthreads();
  }
  int sample = blockIdx.y * TILE + row, output = blockIdx.x * TILE + col;
  if (sample >= batch || output >= outputs) return;
  int i = sample * outputs + output;
  y[i] = sum + (b ? b[output] : y[i]);
}

// Squares of dy and w are staged in shared memory, where each value is used TILE times.
// A thread waits for global memory once per TILE terms.
#include "common/square_tile.cuh"

__global__ void input_grad(const float* dy, const float* w, float* dx,
                           int batch, int inputs, int outputs) {
  __shared__ Tile dy_tile, w_tile;
  int sample = blockIdx.y * TILE + threadIdx.y, input = blockIdx.x * TILE + threadIdx.x;
  float sum = 0.0f;
  for (int start = 0; start < outputs; start += TILE) {
    load_tile(dy_tile, dy, batch, outputs, blockIdx.y * TILE, start);
    load_tile(w_tile, w, outputs, inputs, start, blockIdx.x * TILE);
    __syncthreads();
    for (int k = 0; k < TILE; ++k)
      sum += dy_tile[threadIdx.y][k] * w_tile[k][threadIdx.x];
    __syncthreads();
  }
  if (sample < batch && input < inputs) dx[sample * inputs + input] = sum;
}

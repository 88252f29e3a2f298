// A warp shares each column, which puts 32 times as many threads to work. The price is
// coalescing: its lanes read a row apart, and use 4 bytes of each 32-byte sector.
//
// Slower on a wide matrix, whose columns already made threads enough.
#include "common/block_reduce.cuh"

__global__ void matvec_transposed(const float* a, const float* x, float* y,
                                  int rows, int cols) {
  int col = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (col >= cols) return;
  float sum = 0.0f;
  for (int row = lane; row < rows; row += 32) sum += a[row * cols + col] * x[row];
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[col] = sum;
}

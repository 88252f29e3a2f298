// A warp shares each row, so its loads coalesce and 32 times as many threads are at
// work. Five shuffles add the lanes' sums up.
#include "common/block_reduce.cuh"

__global__ void matvec(const float* a, const float* x, float* y, int rows, int cols) {
  int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  a += row * cols;
  float sum = 0.0f;
  for (int col = lane; col < cols; col += 32) sum += a[col] * x[col];
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[row] = sum;
}

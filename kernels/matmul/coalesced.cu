// Only x and y have changed places. A warp now takes neighbouring columns, so it reads
// one value of a and one run of b: a few sectors a step, where there were 33.
#include "common/float_x.cuh"

__global__ void matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  int row = blockIdx.y * TILE + threadIdx.y, col = blockIdx.x * TILE + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = 0.0f;
  for (int i = 0; i < k; ++i) sum += float(a[row * k + i]) * float(b[i * n + col]);
  c[row * n + col] = sum;
}

// One thread per element fills the card. The grid is rounded up to whole blocks, so the
// guard is needed. A warp's lanes take different rows, and read a k floats apart.
#include "common/float_x.cuh"

__global__ void matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  int row = blockIdx.x * TILE + threadIdx.x, col = blockIdx.y * TILE + threadIdx.y;
  if (row >= m || col >= n) return;
  float sum = 0.0f;
  for (int i = 0; i < k; ++i) sum += float(a[row * k + i]) * float(b[i * n + col]);
  c[row * n + col] = sum;
}

// A block stages TILE x TILE squares of a and b in shared memory, where each value is
// used TILE times. Loads from global memory fall by the same factor.
#include "common/float_x.cuh"

__global__ void matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  float sum = 0.0f;
  for (int start = 0; start < k; start += TILE) {
    a_tile[y][x] = row < m && start + x < k ? float(a[row * k + start + x]) : 0.0f;
    b_tile[y][x] = start + y < k && col < n ? float(b[(start + y) * n + col]) : 0.0f;
    __syncthreads();
    for (int i = 0; i < TILE; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

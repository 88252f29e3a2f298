// One thread computes a whole row of c, as a CPU core would. A card wants a hundred
// thousand threads to hide its memory's latency, and this gives it m.
#include "common/float_x.cuh"

__global__ void matmul(const floatX* a, const floatX* b, floatX* c, int m, int n, int k) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m) return;
  for (int col = 0; col < n; ++col) {
    float sum = 0.0f;
    for (int i = 0; i < k; ++i) sum += float(a[row * k + i]) * float(b[i * n + col]);
    c[row * n + col] = sum;
  }
}

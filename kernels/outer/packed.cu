// Each lane stores PACK_SIZE floats at once. A row may start anywhere, so the floats
// before its first pack boundary are peeled off first.
#include "common/ragged_pack.cuh"

__global__ void outer(const float* x, const float* y, float* a, int rows, int cols) {
  int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  a += row * cols;
  float factor = x[row];
  int head = head_of(a, cols);
  if (lane < head) a[lane] = factor * y[lane];
  for (int col = head + lane * PACK_SIZE; col < cols; col += 32 * PACK_SIZE) {
    Pack pack = load_pack(y, col, cols);
    for (float& value : pack.values) value *= factor;
    store_pack(a, col, cols, pack);
  }
}

// Each lane loads PACK_SIZE floats at once, to keep more bytes in flight. A row may
// start anywhere, so the floats before its first pack boundary are peeled off first.
//
// Slower on a small matrix, where the head and the tail are two more waits. On a large
// one, both rungs run at the speed of memory.
#include "common/block_reduce.cuh"
#include "common/ragged_pack.cuh"

__global__ void matvec(const float* a, const float* x, float* y, int rows, int cols) {
  int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  a += row * cols;
  int head = head_of(a, cols), tail = cols - (cols - head) % PACK_SIZE;
  float sum = lane < head ? a[lane] * x[lane] : 0.0f;
  if (tail + lane < cols) sum += a[tail + lane] * x[tail + lane];
#pragma unroll 4
  for (int col = head + lane * PACK_SIZE; col < tail; col += 32 * PACK_SIZE) {
    Pack pack = *reinterpret_cast<const Pack*>(a + col);
    for (int i = 0; i < PACK_SIZE; ++i) sum += pack.values[i] * x[col + i];
  }
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[row] = sum;
}

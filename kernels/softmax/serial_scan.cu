// A block per row, in which every thread scans the whole row for its maximum, and again
// for its sum: right, but the same work BLOCK_SIZE times. Subtracting the maximum keeps
// expf from overflowing, as it does above 88.
#include "common/float_x.cuh"

__global__ void softmax(const floatX* x, floatX* y, int rows, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float peak = -INFINITY, sum = 0.0f;
  for (int i = 0; i < cols; ++i) peak = fmaxf(peak, x[i]);
  for (int i = 0; i < cols; ++i) sum += expf(float(x[i]) - peak);

  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) y[i] = expf(float(x[i]) - peak) / sum;
}

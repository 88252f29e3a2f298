// One pass finds both the maximum and the sum: whenever the maximum rises, the sum so
// far is scaled down to match. The row is read twice, not three times.
//
// Slower where the row stays in the cache, so that the pass saved was cheap, and for a
// lone row, where each step waits for the last one's maximum.
#include <float.h>
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

__global__ void softmax(const floatX* x, floatX* y, int rows, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  // Not -INFINITY, which would make NaN of a masked input: -inf - -inf.
  float own_peak = -FLT_MAX, sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) {
    float higher = fmaxf(own_peak, x[i]);
    sum = sum * expf(own_peak - higher) + expf(float(x[i]) - higher);
    own_peak = higher;
  }
  float peak = block_reduce(own_peak, -FLT_MAX, Larger());
  sum = block_reduce(sum * expf(own_peak - peak), 0.0f, Add());

  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) y[i] = expf(float(x[i]) - peak) / sum;
}

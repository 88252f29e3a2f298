// Online softmax: one pass keeps a maximum, and a sum that is rescaled as it rises.
#include "common/block_reduce.cuh"

__global__ void row_softmax(const float* x, float* y, int cols) {
  const size_t first = (size_t)blockIdx.x * cols;
  float own_peak = -INFINITY, own_sum = 0.0f;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    float value = x[first + col], raised = fmaxf(own_peak, value);
    own_sum = own_sum * expf(own_peak - raised) + expf(value - raised);
    own_peak = raised;
  }
  const float peak = block_reduce(own_peak, -INFINITY, Larger());
  const float sum = block_reduce(own_sum * expf(own_peak - peak), 0.0f, Add());
  for (int col = threadIdx.x; col < cols; col += blockDim.x)
    y[first + col] = expf(x[first + col] - peak) / sum;
}

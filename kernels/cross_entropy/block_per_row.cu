// The loss and its gradient, straight from the logits. Going through softmax's output
// would take the logarithm of, and divide by, a probability that may have rounded to zero.
#include "common/block_reduce.cuh"

__global__ void cross_entropy(const float* x, const float* target, float* loss, float* dx,
                              int rows, int cols) {
  int row = blockIdx.x * cols;
  float peak = -INFINITY, sum = 0.0f, weight = 0.0f, below_peak = 0.0f;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) peak = fmaxf(peak, x[row + i]);
  peak = block_reduce(peak, -INFINITY, Larger());
  for (int i = threadIdx.x; i < cols; i += blockDim.x) {
    sum += expf(x[row + i] - peak);
    weight += target[row + i];
    below_peak += target[row + i] * (peak - x[row + i]);
  }
  sum = block_reduce(sum, 0.0f, Add());
  weight = block_reduce(weight, 0.0f, Add());
  below_peak = block_reduce(below_peak, 0.0f, Add());

  if (threadIdx.x == 0) loss[blockIdx.x] = below_peak + weight * logf(sum);
  for (int i = threadIdx.x; i < cols; i += blockDim.x)
    dx[row + i] = (weight * expf(x[row + i] - peak) / sum - target[row + i]) / rows;
}

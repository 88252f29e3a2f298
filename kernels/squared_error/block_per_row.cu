// One pass gives both the loss and its gradient, since they share the differences.
// The gradient is that of the mean over the whole batch.
#include "common/block_reduce.cuh"

__global__ void squared_error(const float* x, const float* target, float* loss, float* dx,
                              int rows, int cols) {
  int row = blockIdx.x * cols;
  float sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) {
    float difference = x[row + i] - target[row + i];
    sum += difference * difference;
    dx[row + i] = 2.0f * difference / (rows * cols);
  }
  sum = block_reduce(sum, 0.0f, Add());
  if (threadIdx.x == 0) loss[blockIdx.x] = sum / cols;
}

// Every output depends on every input of its row, but only through one sum. So the
// gradient needs a dot product, and not the cols x cols matrix of derivatives.
#include "common/block_reduce.cuh"

__global__ void softmax_grad(const float* dy, const float* y, float* dx, int rows, int cols) {
  int row = blockIdx.x * cols;
  float dot = 0.0f;
  for (int i = threadIdx.x; i < cols; i += blockDim.x) dot += dy[row + i] * y[row + i];
  dot = block_reduce(dot, 0.0f, Add());
  for (int i = threadIdx.x; i < cols; i += blockDim.x)
    dx[row + i] = y[row + i] * (dy[row + i] - dot);
}

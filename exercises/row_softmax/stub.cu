#include "common/block_reduce.cuh"

__global__ void row_softmax(const float* x, float* y, int cols) {
  // This block has row blockIdx.x.
}

// A few long rows would leave most of the card idle, so several blocks share each row.
// They cannot wait for each other: one launch leaves each piece's maximum and sum, and
// a second combines them. Without that step each piece would sum to 1.
//
// Slower where the rows are short or already fill the card: it pays for a second
// launch, and reads x from memory again.
#include <float.h>
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

// A sum of exponentials, kept relative to the largest exponent so far.
struct Running {
  float peak = -FLT_MAX, sum = 0.0f;

  __device__ void add(float other_peak, float other_sum) {
    float higher = fmaxf(peak, other_peak);
    sum = sum * expf(peak - higher) + other_sum * expf(other_peak - higher);
    peak = higher;
  }
  __device__ void combine_block() {
    float highest = block_reduce(peak, -FLT_MAX, Larger());
    sum = block_reduce(sum * expf(peak - highest), 0.0f, Add());
    peak = highest;
  }
};

__global__ void summarise(const floatX* x, float2* pieces, int cols) {
  x += blockIdx.x * cols;
  Running own;
  int step = gridDim.y * BLOCK_SIZE;
  for (int i = blockIdx.y * BLOCK_SIZE + threadIdx.x; i < cols; i += step)
    own.add(x[i], 1.0f);
  own.combine_block();
  if (threadIdx.x == 0) pieces[blockIdx.x * gridDim.y + blockIdx.y] = {own.peak, own.sum};
}

__global__ void softmax(const floatX* x, const float2* pieces, floatX* y, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  pieces += blockIdx.x * gridDim.y;
  Running row;
  for (int i = threadIdx.x; i < gridDim.y; i += BLOCK_SIZE)
    row.add(pieces[i].x, pieces[i].y);
  row.combine_block();

  int step = gridDim.y * BLOCK_SIZE;
  for (int i = blockIdx.y * BLOCK_SIZE + threadIdx.x; i < cols; i += step)
    y[i] = expf(float(x[i]) - row.peak) / row.sum;
}

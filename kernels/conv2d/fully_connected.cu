// Where the filter covers the whole image and there is no padding, an output is a plain
// dot product. A warp takes each one, with coalesced loads and no index arithmetic.
#include "common/block_reduce.cuh"
#include "common/conv.cuh"

__global__ void conv2d(const float* x, const float* w, float* y, Conv s) {
  int warp = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  // Neighbouring warps share a filter, so its weights come from memory only once.
  int filter = warp / s.batch, image = warp % s.batch, length = s.channels * s.taps();
  if (filter >= s.filters) return;
  float sum = 0.0f;
  for (int i = lane; i < length; i += 32)
    sum += x[image * length + i] * w[filter * length + i];
  sum = warp_reduce(sum, Add());
  if (lane == 0) y[image * s.filters + filter] = sum;
}

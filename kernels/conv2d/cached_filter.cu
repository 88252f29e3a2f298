// A block per image and filter, which gives the card more blocks, with the whole filter
// in shared memory. A warp reads each weight from there as one broadcast.
//
// Slower at batch 1: that makes no more blocks, and L1 was already holding the weights.
#include "common/conv.cuh"

__global__ void conv2d(const float* x, const float* w, float* y, Conv s) {
  extern __shared__ float weights[];
  int image = blockIdx.x / s.filters, filter = blockIdx.x % s.filters;
  w += filter * s.channels * s.taps();
  for (int i = threadIdx.x; i < s.channels * s.taps(); i += blockDim.x) weights[i] = w[i];
  __syncthreads();
  for (int pixel = threadIdx.x; pixel < s.pixels(); pixel += blockDim.x) {
    float sum = 0.0f;
    for (int channel = 0; channel < s.channels; ++channel)
      sum += s.window(x, image, channel, pixel, weights + channel * s.taps());
    y[blockIdx.x * s.pixels() + pixel] = sum;
  }
}

// Only one plane of the filter is cached at a time, so any number of channels fits, and
// more blocks fit on a multiprocessor.
//
// Slower wherever the whole filter fitted easily, since each channel now costs two
// barriers and a wait for memory.
#include "common/conv.cuh"

__global__ void conv2d(const float* x, const float* w, float* y, Conv s) {
  extern __shared__ float weights[];
  int image = blockIdx.x / s.filters, filter = blockIdx.x % s.filters;
  w += filter * s.channels * s.taps();
  // Threads past the last pixel go round too: they help to load, and reach the barriers.
  for (int first = 0; first < s.pixels(); first += blockDim.x) {
    int pixel = first + threadIdx.x;
    float sum = 0.0f;
    for (int channel = 0; channel < s.channels; ++channel) {
      for (int i = threadIdx.x; i < s.taps(); i += blockDim.x)
        weights[i] = w[channel * s.taps() + i];
      __syncthreads();
      if (pixel < s.pixels()) sum += s.window(x, image, channel, pixel, weights);
      __syncthreads();
    }
    if (pixel < s.pixels()) y[blockIdx.x * s.pixels() + pixel] = sum;
  }
}

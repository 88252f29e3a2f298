// One thread sums one output in a register, so there are no atomics and no barriers.
// Neighbouring threads read neighbouring inputs, and all read the same weight.
//
// Slower than the atomics where outputs are few and sums long, as in a classifier.
#include "common/conv.cuh"

__global__ void conv2d(const float* x, const float* w, float* y, Conv s) {
  int output = blockIdx.x * blockDim.x + threadIdx.x;
  int pixel = output % s.pixels(), plane = output / s.pixels();
  int image = plane / s.filters, filter = plane % s.filters;
  if (image >= s.batch) return;
  w += filter * s.channels * s.taps();
  float sum = 0.0f;
  for (int channel = 0; channel < s.channels; ++channel)
    sum += s.window(x, image, channel, pixel, w + channel * s.taps());
  y[output] = sum;
}

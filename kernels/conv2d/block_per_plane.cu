// A block takes one input plane, which stays in its cache, through every filter. That
// splits each sum by channel, so a second launch adds the channels' slices up.
//
// Slower than a dot product, or where the blocks already filled the card: the slices
// are `channels` times the output, and are written and then read.
#include "common/conv.cuh"
#include "common/sum_slices.cuh"

__global__ void conv2d(const float* x, const float* w, float* slices, Conv s) {
  int image = blockIdx.x / s.channels, channel = blockIdx.x % s.channels;
  int length = s.filters * s.pixels();
  slices += (channel * s.batch + image) * length;
  for (int i = threadIdx.x; i < length; i += blockDim.x) {
    const float* plane = w + (i / s.pixels() * s.channels + channel) * s.taps();
    slices[i] = s.window(x, image, channel, i % s.pixels(), plane);
  }
}

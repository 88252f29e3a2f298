// A block takes one filter through the whole batch, so its weights stay in that
// multiprocessor's cache.
//
// Slower than a thread per output: 64 filters make only 64 blocks, whatever the batch,
// and an H100 has 132 multiprocessors.
#include "common/conv.cuh"

__global__ void conv2d(const float* x, const float* w, float* y, Conv s) {
  int filter = blockIdx.x;
  w += filter * s.channels * s.taps();
  for (int image = 0; image < s.batch; ++image)
    for (int pixel = threadIdx.x; pixel < s.pixels(); pixel += blockDim.x) {
      float sum = 0.0f;
      for (int channel = 0; channel < s.channels; ++channel)
        sum += s.window(x, image, channel, pixel, w + channel * s.taps());
      y[(image * s.filters + filter) * s.pixels() + pixel] = sum;
    }
}

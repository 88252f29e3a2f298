// A block stays within one channel, and gathers that channel's plane of every filter
// into shared memory. Half of the loads then never leave the multiprocessor.
//
// Slower on small images: a block loads every filter's plane to serve a few pixels.
#include "common/conv.cuh"

__global__ void input_grad(const float* dy, const float* w, float* dx, Conv s) {
  extern __shared__ float weights[];  // [tap][filter]
  int image = blockIdx.x / s.channels, channel = blockIdx.x % s.channels;
  for (int i = threadIdx.x; i < s.filters * s.taps(); i += blockDim.x) {
    int filter = i / s.taps(), tap = i % s.taps();
    weights[tap * s.filters + filter] =
        w[(filter * s.channels + channel) * s.taps() + tap];
  }
  __syncthreads();
  int place = blockIdx.y * blockDim.x + threadIdx.x, places = s.height * s.width;
  if (place >= places) return;
  dy += image * s.filters * s.pixels();
  float sum = 0.0f;
  s.windows_over(place, [&](int tap, int pixel) {
    for (int filter = 0; filter < s.filters; ++filter)
      sum += dy[filter * s.pixels() + pixel] * weights[tap * s.filters + filter];
  });
  dx[blockIdx.x * places + place] = sum;
}

// One thread per input gathers from every window that covered it. Gathering, rather
// than scattering from each output, needs no atomics and nothing cleared.
#include "common/conv.cuh"

__global__ void input_grad(const float* dy, const float* w, float* dx, Conv s) {
  int input = blockIdx.x * blockDim.x + threadIdx.x, places = s.height * s.width;
  int image = input / places / s.channels, channel = input / places % s.channels;
  if (image >= s.batch) return;
  dy += image * s.filters * s.pixels();
  float sum = 0.0f;
  s.windows_over(input % places, [&](int tap, int pixel) {
    for (int filter = 0; filter < s.filters; ++filter)
      sum += dy[filter * s.pixels() + pixel] *
             w[(filter * s.channels + channel) * s.taps() + tap];
  });
  dx[input] = sum;
}

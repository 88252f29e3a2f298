// One thread per weight sums over every image and pixel. A layer has few weights and
// many pixels, so few threads run long loops, and neighbours read different planes.
#include "common/conv.cuh"

__global__ void weight_grad(const float* dy, const float* x, float* dw, Conv s) {
  int weight = blockIdx.x * blockDim.x + threadIdx.x, tap = weight % s.taps();
  int filter = weight / s.taps() / s.channels, channel = weight / s.taps() % s.channels;
  if (filter >= s.filters) return;
  float sum = 0.0f;
  for (int image = 0; image < s.batch; ++image)
    for (int pixel = 0; pixel < s.pixels(); ++pixel)
      sum += dy[(image * s.filters + filter) * s.pixels() + pixel] *
             s.under(x, image, channel, pixel, tap / s.size, tap % s.size);
  dw[weight] = sum;
}

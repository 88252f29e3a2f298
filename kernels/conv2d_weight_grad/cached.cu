// A block per filter and channel caches a band of rows of dy and x, with coalesced loads
// and the padding written in. Every tap uses the same band, and a warp shares each sum.
//
// Slower on small planes with many channels: the weights already made threads enough,
// and each band is too small to pay for its barriers.
#include "common/block_reduce.cuh"
#include "common/conv.cuh"

__global__ void weight_grad(const float* dy, const float* x, float* dw,
                            Conv s, int band) {
  extern __shared__ float sums[];  // one per tap; the two bands follow
  float *dy_band = sums + s.taps(), *x_band = dy_band + band * s.out_width;
  int filter = blockIdx.x / s.channels, channel = blockIdx.x % s.channels;
  int t = threadIdx.x, padded = s.width + 2 * s.pad;
  for (int tap = t; tap < s.taps(); tap += BLOCK_SIZE) sums[tap] = 0.0f;

  for (int image = 0; image < s.batch; ++image)
    for (int top = 0; top < s.out_height; top += band) {
      int rows = min(band, s.out_height - top), pixels = rows * s.out_width;
      int first = (image * s.filters + filter) * s.pixels() + top * s.out_width;
      for (int i = t; i < pixels; i += BLOCK_SIZE) dy_band[i] = dy[first + i];
      for (int i = t; i < ((rows - 1) * s.stride + s.size) * padded; i += BLOCK_SIZE) {
        int row = top * s.stride + i / padded - s.pad, col = i % padded - s.pad;
        x_band[i] = s.input(x, image, channel, row, col);
      }
      __syncthreads();
      for (int tap = t / 32; tap < s.taps(); tap += BLOCK_SIZE / 32) {
        const float* shifted = x_band + tap / s.size * padded + tap % s.size;
        float sum = 0.0f;
        for (int i = t % 32; i < pixels; i += 32) {
          int place = (i / s.out_width * padded + i % s.out_width) * s.stride;
          sum += dy_band[i] * shifted[place];
        }
        sum = warp_reduce(sum, Add());
        if (t % 32 == 0) sums[tap] += sum;
      }
      __syncthreads();
    }
  for (int tap = t; tap < s.taps(); tap += BLOCK_SIZE)
    dw[blockIdx.x * s.taps() + tap] = sums[tap];
}

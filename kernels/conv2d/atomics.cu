// A student's convolution, corrected: a block per output, a thread per product, and
// atomics to add them up. Each image is a launch, in one stream or in a stream of its
// own. It is as parallel as can be, but a thread does one multiply for all its set-up.
//
// Streams gain nothing once a single image fills the card, and can be slower: they have
// to be joined, and the images compete for the cache.
#include "common/conv.cuh"

// Atomics add to whatever is there, so each run must start from zero.
__global__ void clear(float* y, Conv s, int image) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, length = s.filters * s.pixels();
  if (i < length) y[image * length + i] = 0.0f;
}

// The block is size x size x as many channels as fit, up to 64.
__global__ void __launch_bounds__(1024)
conv2d(const float* x, const float* w, float* y, Conv s, int image) {
  __shared__ float of_channel[64];
  int filter = blockIdx.y, pixel = blockIdx.x, i = threadIdx.y, j = threadIdx.x;
  bool leads = i == 0 && j == 0;
  if (leads) of_channel[threadIdx.z] = 0.0f;
  __syncthreads();
  for (int channel = threadIdx.z; channel < s.channels; channel += blockDim.z) {
    float weight = w[(filter * s.channels + channel) * s.taps() + i * s.size + j];
    atomicAdd(&of_channel[threadIdx.z], weight * s.under(x, image, channel, pixel, i, j));
  }
  __syncthreads();
  int output = (image * s.filters + filter) * s.pixels() + pixel;
  if (leads) atomicAdd(&y[output], of_channel[threadIdx.z]);
}

// x and y move PACK_SIZE floats at a time, and a pack divides only once. A pack may
// straddle two channels, so the biases still load singly, as does the tail.
//
// Slower on a short array, where still fewer threads share the work.
#include "common/pack.cuh"

__global__ void bias_add(const float* x, const float* b, float* y,
                         int n, int channels, int repeats) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  int packs = n / PACK_SIZE;
  for (int p = thread; p < packs; p += threads) {
    Pack pack = reinterpret_cast<const Pack*>(x)[p];
    int channel = p * PACK_SIZE / repeats % channels, used = p * PACK_SIZE % repeats;
    for (int i = 0; i < PACK_SIZE; ++i) {
      pack.values[i] += b[channel];
      if (++used == repeats) {
        used = 0;
        channel = channel + 1 == channels ? 0 : channel + 1;
      }
    }
    reinterpret_cast<Pack*>(y)[p] = pack;
  }
  int i = packs * PACK_SIZE + thread;
  if (i < n) y[i] = x[i] + b[i / repeats % channels];
}

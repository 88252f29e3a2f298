// Each load and store moves PACK_SIZE floats, so more bytes are in flight per thread.
// The last n % PACK_SIZE elements make no whole pack, and go one by one.
//
// Slower on a short array, where still fewer threads share the work.
#include "common/pack.cuh"

__global__ void elementwise(const float* a, float b, float* c, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  int packs = n / PACK_SIZE;
  for (int p = thread; p < packs; p += threads) {
    Pack left = reinterpret_cast<const Pack*>(a)[p];
    for (int i = 0; i < PACK_SIZE; ++i) left.values[i] = left.values[i] OP b;
    reinterpret_cast<Pack*>(c)[p] = left;
  }
  int i = packs * PACK_SIZE + thread;
  if (i < n) c[i] = a[i] OP b;
}

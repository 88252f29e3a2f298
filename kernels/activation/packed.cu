// One thread per PACK_SIZE elements. A 4-byte load per thread keeps too few bytes in
// flight to fill the memory bus; a 16-byte load does not. The tail goes one by one.
#include "common/activations.cuh"
#include "common/pack.cuh"

__global__ void activate(const float* x, float* y, int n) {
  int first = (blockIdx.x * blockDim.x + threadIdx.x) * PACK_SIZE;
  if (first + PACK_SIZE <= n) {
    Pack pack = *reinterpret_cast<const Pack*>(x + first);
    for (float& value : pack.values) value = ACTIVATION(value);
    *reinterpret_cast<Pack*>(y + first) = pack;
  } else {
    for (int i = first; i < n; ++i) y[i] = ACTIVATION(x[i]);
  }
}

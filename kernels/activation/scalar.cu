// One thread per element. Even an exponential takes less time than moving its 8 bytes,
// so all the activations run at much the same speed.
#include "common/activations.cuh"

__global__ void activate(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = ACTIVATION(x[i]);
}

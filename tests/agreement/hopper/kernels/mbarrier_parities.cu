// What each parity says after each arrival. A fresh barrier lets the wrong one pass.
#include "hopper.cuh"

__global__ void k(int* y) {
  __shared__ uint64_t barrier;
  set_up(barrier, 3);
  for (int i = 0; i < 10; ++i, arrive(barrier)) y[2 * i] = has_ended(barrier, 0), y[2 * i + 1] = has_ended(barrier, 1);
}

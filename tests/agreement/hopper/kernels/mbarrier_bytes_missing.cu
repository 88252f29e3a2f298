// A phase does not end while bytes are owed, though all have arrived.
#include "hopper.cuh"

__global__ void k(const int* x, int* y) {
  __shared__ __align__(16) int row[8];
  __shared__ uint64_t full;
  set_up(full, 1), proxy_fence(), expect(full, 32);
  y[0] = has_ended(full, 0);
  bulk_load(row, x, 16, full);
  __nanosleep(20000);
  y[1] = has_ended(full, 0);
  bulk_load(row + 4, x + 8, 16, full);
  wait_for(full, 0);
  y[2] = has_ended(full, 0), y[3] = row[1] - row[6];
}

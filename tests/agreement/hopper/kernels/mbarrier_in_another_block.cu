// Every thread of a cluster arrives at its first block's barrier.
#include "hopper.cuh"

__global__ void __cluster_dims__(2, 1, 1) k(const int* x, int* y) {
  __shared__ int values[64];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) set_up(full, 64);
  sync_cluster();
  of_block(values, 0)[32 * rank() + threadIdx.x] = x[32 * blockIdx.x + threadIdx.x];
  asm volatile("{ .reg .b32 first; mapa.shared::cluster.u32 first, %0, 0;"
               "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [first]; }" :: "r"(at(&full)) : "memory");
  if (rank() == 0) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%0], 0; @!p bra again; }"
                 :: "r"(at(&full)) : "memory");
    y[16 * blockIdx.x + threadIdx.x] = values[threadIdx.x] - values[63 - threadIdx.x];
  }
  sync_cluster();
}

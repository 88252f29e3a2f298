// From one block's shared memory to the other's.
#include "hopper.cuh"

__global__ void __cluster_dims__(2, 1, 1) k(const int* x, int* y) {
  __shared__ __align__(16) int own[32], theirs[32];
  __shared__ uint64_t full;
  stage(own, x + 32 * blockIdx.x);
  if (threadIdx.x == 0) set_up(full, 1), proxy_fence(), expect(full, 128);
  sync_cluster();
  if (threadIdx.x == 0)
    asm volatile("{ .reg .b32 to, barrier; mapa.shared::cluster.u32 to, %0, %3; mapa.shared::cluster.u32 barrier, %2, %3;"
                 "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [to], [%1], 128, [barrier]; }"
                 :: "r"(at(theirs)), "r"(at(own)), "r"(at(&full)), "r"(1 - rank()) : "memory");
  wait_for(full, 0);
  y[32 * blockIdx.x + threadIdx.x] = theirs[threadIdx.x];
  sync_cluster();
}

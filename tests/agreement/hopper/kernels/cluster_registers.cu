// Where each block of clusters of 2 x 2 x 2 finds itself.
#include "hopper.cuh"

__global__ void __cluster_dims__(2, 2, 2) k(unsigned* y) {
  y += 8 * ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x);
  asm("mov.u32 %0, %%cluster_ctarank; mov.u32 %1, %%cluster_nctarank; mov.u32 %2, %%clusterid.x;"
      "mov.u32 %3, %%clusterid.y; mov.u32 %4, %%nclusterid.x; mov.u32 %5, %%cluster_ctaid.y;"
      "mov.u32 %6, %%cluster_ctaid.z; mov.u32 %7, %%cluster_nctaid.x;" : SUMS("=r", y));
}

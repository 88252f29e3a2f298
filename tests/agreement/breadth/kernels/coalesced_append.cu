// Whichever lanes are active share one atomic to claim slots. Only what no grouping can change is written.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void append(const int* x, int* count, int* claims, int* total) {
  int value = x[blockIdx.x * blockDim.x + threadIdx.x];
  if (value <= 0) return;
  cg::coalesced_group active = cg::coalesced_threads();
  int first = 0;
  if (active.thread_rank() == 0) first = atomicAdd(count, active.size());
  int slot = active.shfl(first, 0) + active.thread_rank();
  claims[slot] += slot + 1;
  atomicAdd(total, value);
}

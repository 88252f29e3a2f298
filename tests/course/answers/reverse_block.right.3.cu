// Reverses on the way into a dynamic tile, with the block as a cooperative group.
#include <cooperative_groups.h>

__global__ void reverse_block(float* x, int n) {
  extern __shared__ float reversed[];
  auto block = cooperative_groups::this_thread_block();
  const int t = block.thread_rank(), first = block.group_index().x * block.size();
  const int last = min(n, first + (int)block.size()) - 1, i = first + t;
  if (i <= last) reversed[last - i] = x[i];
  block.sync();
  if (i <= last) x[i] = reversed[t];
}

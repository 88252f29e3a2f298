// A block stages tiles with the cooperative-groups asynchronous copy.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
namespace cg = cooperative_groups;

__global__ void staged_sum(const int* x, int* out, int tiles) {
  __shared__ alignas(16) int tile[128];
  cg::thread_block block = cg::this_thread_block();
  int t = block.thread_rank(), total = 0;
  for (int i = 0; i < tiles; ++i) {
    cg::memcpy_async(block, tile, x + 128 * i, sizeof(tile));
    cg::wait(block);
    total += tile[127 - t] * (i + 1) - tile[t];
    block.sync();
  }
  out[t] = total;
}

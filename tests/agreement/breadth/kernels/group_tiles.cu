// Cooperative-group tiles: ranks, shuffles, votes, reductions and scans.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;

__global__ void tiles(const int* x, int* out) {
  cg::thread_block block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  auto eight = cg::tiled_partition<8>(warp);
  int t = block.thread_rank(), value = x[t];
  out += 9 * t;
  out[0] = 100 * eight.meta_group_rank() + eight.thread_rank();
  out[1] = eight.shfl_down(value, 3);
  out[2] = eight.ballot(value > 0);
  out[3] = cg::reduce(warp, value, cg::plus<int>());
  out[4] = cg::reduce(eight, (float)value, cg::greater<float>());
  out[5] = cg::inclusive_scan(warp, value);
  out[6] = cg::exclusive_scan(eight, value);
  out[7] = cg::reduce(cg::labeled_partition(warp, value & 3), value, cg::less<int>());
  block.sync();
  out[8] = cg::binary_partition(warp, value > 0).size();
}

// Hopper's tensor cores reach their full rate only through wgmma, which four warps issue
// together and which reads b from shared memory by itself. A first launch cuts b into
// heads and tails once, where tensor_cores does it again in every block.
//
// Slower on a small product, which does not repay that launch.
#include "common/sum_slices.cuh"
#include "common/warpgroup_product.cuh"

__global__ void make_panels(const float* b, Panel* panels, int n, int k) {
  make_panel(panels[blockIdx.x * gridDim.y + blockIdx.y], blockIdx.x * TERMS, k,
             blockIdx.y * SIDE, n, [&](int term, int col) { return b[term * n + col]; });
}

__global__ void __launch_bounds__(THREADS, 1)
matmul(const float* a, const Panel* panels, float* c, int m, int n, int k, int turns,
       int share) {
  int first = blockIdx.z * share;
  warpgroup_product<false>(
      panels, first, min(turns, first + share),
      [&](WarpRows& tile, int turn) { copy_own_rows(tile, a, m, k, turn); },
      [](float value, int) { return value; },
      nullptr, c + blockIdx.z * m * n, m, n);
}

// Two blocks form a cluster, and take tiles that lie one above the other. They need the same
// boxes of b, so each asks for half, and the copy engine delivers those to both. That is a
// third less from L2. A stage is now free only once the warps of both blocks have said so.
//
// Slower with a single row of tiles, where every second block has nothing to store.
#include "product/persistent.cu"

__device__ void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// To the same place in both blocks, and counted by the same barrier in each.
__device__ void load_for_both(Box<64>& box, const CUtensorMap& map, int top, int left,
                              Mbarrier& full) {
  asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
               ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;"
               :: "r"(box.address()), "l"(&map), "r"(left), "r"(top), "r"(0),
                  "r"(full.address()), "h"(short(0b11)) : "memory");
}

__device__ void release_in_both(Pipeline<STAGES>& pipeline, unsigned turn) {
  if (unsigned rank = threadIdx.x % 32; rank < 2)
    asm volatile("{ .reg .b32 theirs; mapa.shared::cluster.u32 theirs, %0, %1;"
                 "mbarrier.arrive.shared::cluster.b64 _, [theirs]; }"
                 :: "r"(pipeline.empty[turn % STAGES].address()), "r"(rank) : "memory");
}

template <int COLS, bool BY_ROWS>
__global__ void __launch_bounds__(THREADS + 128, 1) __cluster_dims__(2, 1, 1)
paired_product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
               const __grid_constant__ CUtensorMap of_c, const floatX* bias, floatX* c,
               int m, int n, int k) {
  extern __shared__ __align__(1024) char space[];
  auto stages = reinterpret_cast<Stage<COLS, BY_ROWS>*>(space);
  __shared__ Pipeline<STAGES> pipeline;
  pipeline.init(1, 2 * WARPS);
  sync_cluster();
  Tiles tiles(m, n, 256, COLS);
  int rank = blockIdx.x % 2, first = blockIdx.x / 2, clusters = gridDim.x / 2;
  unsigned turn = 0;
  __builtin_assume(k > 0);

  if (threadIdx.x >= THREADS) {
    lower_registers_to<40>();
    for (int tile = first; tile < tiles.count() && threadIdx.x == THREADS; tile += clusters) {
      auto [left, top] = tiles.corner(tile);
      for (int start = 0; start < k; start += 64, ++turn) {
        auto& stage = stages[turn % STAGES];
        Mbarrier& full = pipeline.to_fill(turn);
        full.expect(sizeof stage);
        for (int i = 0; i < 2; ++i) stage.a[i].load(a, top + 128 * rank + 64 * i, start, 0, full);
        for (int i = rank, col = left + 64 * i; i < COLS / 64; i += 2, col += 128)
          load_for_both(stage.b[i], b, BY_ROWS ? col : start, BY_ROWS ? start : col, full);
      }
    }
  } else {
    raise_registers_to<232>();
    float sums[COLS / 2] = {};
    for (int tile = first; tile < tiles.count(); tile += clusters) {
      auto [left, top] = tiles.corner(tile);
      Rows<COLS> rows({left, top + 128 * rank}, bias, n);
      for (int start = 0; start < k; start += 64, ++turn) {
        pipeline.await(turn);
        stages[turn % STAGES].multiply(sums, start);
        if (start > 0) release_in_both(pipeline, turn - 1);
      }
      await_groups<0>(), pin(sums);
      release_in_both(pipeline, turn - 1);
      rows.store(sums, bias, reinterpret_cast<Box<16>*>(stages + STAGES), of_c, c, m, n);
    }
    await_stores<0>();
  }
  sync_cluster();  // so that neither ends while the other may still reach its barriers
}

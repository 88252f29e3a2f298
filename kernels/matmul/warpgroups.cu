// Hopper's tensor cores reach their full rate only through wgmma, which four warps issue
// together and which reads b from shared memory by itself. A first launch cuts b into
// heads and tails once, where tensor_cores does it again in every block. a is read as it
// lies, with rows of any length, and cut in registers.
//
// A block's two warpgroups take turns: while one has the tensor cores, the other adds up
// its last result and prepares its next operand.
//
// Slower on a small product, which does not repay that launch.
#include "common/async_tile.cuh"
#include "common/pipeline.cuh"
#include "common/warpgroup_mma.cuh"

[[maybe_unused]] constexpr int STAGES = 4;

using WarpRows = float[16][TERMS + 4];
struct Stage {
  Panel b;
  WarpRows a[THREADS / 32];
};

// Each warp copies the rows that it alone uses, so it need not wait for the others.
__device__ inline void copy_own_rows(WarpRows& tile, const float* a, int rows, int terms,
                                     int turn) {
  int first_row = blockIdx.x * SIDE + threadIdx.x / 32 * 16;
  copy_tile<TERMS, 32>(tile, a, rows, terms, first_row, turn * TERMS);
}

// A turn is 32 terms. fill(tile, turn) calls copy_own_rows, and change(value, turn) gives
// the first operand from what was copied. `out` is height x width; `bias` may be null.
template <bool TRANSPOSED, class Fill, class Change>
__device__ void warpgroup_product(const Panel* panels, int first, int end, Fill fill,
                                  Change change, const float* bias, float* out,
                                  int height, int width) {
  extern __shared__ __align__(128) Stage stages[];
  __shared__ Mbarrier full[STAGES];
  int warp = threadIdx.x / 32, group = warp / 4, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  int turns = end - first;
  float sums[64] = {}, part[64] = {};

  auto request_rows = [&](int turn) {
    if (turn < turns) fill(stages[turn % STAGES].a[warp], first + turn);
    close_group();
  };
  // This thread's warpgroup goes second, so in its turn both have done with the stage before.
  auto request_panel = [&](int turn) {
    if (threadIdx.x == 128 && turn < turns)
      full[turn % STAGES].request(stages[turn % STAGES].b,
                                  panels[(first + turn) * gridDim.y + blockIdx.y]);
    __syncwarp();
  };
  if (threadIdx.x < STAGES) full[threadIdx.x].init(1);
  __syncthreads();
  for (int turn = 0; turn < STAGES - 1; ++turn) request_panel(turn), request_rows(turn);
  if (group == 1) give_turn_to(0);

  for (int turn = 0; turn < turns; ++turn) {
    const Stage& stage = stages[turn % STAGES];
    wait_for_groups<STAGES - 2>();
    __syncwarp();
    Split a[4][4];
    for (int e = 0; e < 16; ++e)
      a[e / 4][e % 4] = split(change(stage.a[warp][e % 2 * 8 + g][e / 2 * 4 + t], first + turn));
    request_rows(turn + STAGES - 1);
    full[turn % STAGES].wait(turn / STAGES);

    wait_for_turn(group);
    start_product(part, a, stage.b);
    if (group == 0 || turn + 1 < turns) give_turn_to(1 - group);
    finish_product(sums, part);
    request_panel(turn + STAGES - 1);
  }

  // A thread's results are scattered, so they change hands before they are stored.
  auto tile = reinterpret_cast<float(*)[SIDE + 4]>(stages);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 64; ++i) {
    int row = 16 * warp + i % 4 / 2 * 8 + g, col = i / 4 * 8 + 2 * t + i % 2;
    (TRANSPOSED ? tile[col][row] : tile[row][col]) = sums[i];
  }
  __syncthreads();
  int top = (TRANSPOSED ? blockIdx.y : blockIdx.x) * SIDE, across = threadIdx.x % SIDE;
  int left = (TRANSPOSED ? blockIdx.x : blockIdx.y) * SIDE;
  if (left + across >= width) return;
  float added = bias ? bias[left + across] : 0.0f;
#pragma unroll 8
  for (int down = group; down < min(SIDE, height - top); down += 2)
    out[(top + down) * width + left + across] = tile[down][across] + added;
}

#ifndef ONLY_THE_PRODUCT
#include "common/sum_slices.cuh"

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
#endif

// One thread asks Hopper's copy engine for whole panels, and the warpgroups do nothing but
// multiply. Barriers in shared memory say when a stage is full and when it is free again, so
// no __syncthreads() holds them in step. Two launches first cut a and b into panels, which
// costs no more than padding their rows.
//
// Slower where the rows are aligned already, since the rung before needs no first launch.
#include "common/mbarrier.cuh"
#include "common/wgmma16.cuh"

[[maybe_unused]] constexpr int STAGES = 4;

// A block makes one panel. Neighbouring threads read along the matrix's rows.
template <bool BY_ROWS>
__global__ void make_panels(const floatX* matrix, Panel* panels, int rows, int k) {
  int row = BY_ROWS ? threadIdx.x / 8 : threadIdx.x % 128;
  int col = 8 * (BY_ROWS ? threadIdx.x % 8 : threadIdx.x / 128);
  int down = blockIdx.y * 128 + row, term = blockIdx.x * 64 + col;
  alignas(16) floatX eight[8] = {};
#pragma unroll
  for (int e = 0; e < 8; ++e, ++term)
    if (down < rows && term < k) eight[e] = matrix[BY_ROWS ? down * k + term : term * rows + down];
  Panel& panel = panels[blockIdx.y * gridDim.x + blockIdx.x];
  *reinterpret_cast<uint4*>(panel.at(row, col)) = *reinterpret_cast<uint4*>(eight);
}

template <int WIDE>
__global__ void __launch_bounds__(THREADS + 32, 1)
product(const Panel* a, const Panel* b, const floatX* bias, floatX* c, int m, int n, int turns) {
  extern __shared__ __align__(1024) Panel panels[];
  __shared__ Mbarrier full[STAGES], empty[STAGES];
  if (threadIdx.x < STAGES) full[threadIdx.x].init(1 + WIDE), empty[threadIdx.x].init(THREADS);
  __syncthreads();

  for (int turn = 0; turn < turns && threadIdx.x == THREADS; ++turn) {
    int s = turn % STAGES;
    if (turn >= STAGES) empty[s].wait(turn / STAGES - 1);
    full[s].request(panels[s * (1 + WIDE)], a[blockIdx.y * turns + turn]);
    for (int w = 0; w < WIDE; ++w)
      full[s].request(panels[s * (1 + WIDE) + 1 + w], b[(blockIdx.x * WIDE + w) * turns + turn]);
  }
  if (threadIdx.x >= THREADS) return;

  float sums[WIDE][64] = {};
  for (int turn = 0; turn < turns; ++turn) {
    Panel* stage = panels + turn % STAGES * (1 + WIDE);
    full[turn % STAGES].wait(turn / STAGES);
    begin_products();
#pragma unroll
    for (int d = 0; d < 64; d += 16)
#pragma unroll
      for (int w = 0; w < WIDE; ++w)
        wgmma<true>(sums[w], stage->at(threadIdx.x / 128 * 64, d), stage[1 + w].at(0, d));
    await_earlier_products();
    if (turn > 0) empty[(turn - 1) % STAGES].arrive();
  }
  await_and_store(sums, bias, c, m, n);
}

// Hopper's wgmma reads both operands from shared memory by itself, and runs while the warps
// go on to ask for more. Four stages go round: one is multiplied, the one before may still
// be, and two are on their way.
//
// Slower on a small product, where blocks of 128 rows leave most of the card idle.
#include "common/wgmma16.cuh"
#include "product/aligned_copies.cu"

[[maybe_unused]] constexpr int STAGES = 4;

template <int WIDE, bool BY_ROWS>
__global__ void __launch_bounds__(THREADS, 1)
staged_product(const floatX* a, const floatX* b, const floatX* bias, floatX* c, int m, int n,
               int k, int a_pitch, int b_pitch) {
  extern __shared__ __align__(1024) Panel panels[];
  auto stage_of = [&](int turn) { return panels + turn % STAGES * (1 + WIDE); };
  auto request = [&](int turn) {
    Panel* stage = stage_of(turn);
    int start = 64 * turn, left = blockIdx.x * 128 * WIDE;
    if (start < k) {
      start_tile<128, 64>(a, m, a_pitch, blockIdx.y * 128, start,
                          [&](int row, int col) { return stage->at(row, col); });
#pragma unroll
      for (int w = 1; w <= WIDE; ++w, left += 128) {
        auto in_b = [&](int row, int col) { return stage[w].at(col / 64 * 64 + row, col % 64); };
        if (BY_ROWS) start_tile<128, 64>(b, n, b_pitch, left, start, in_b);
        else start_tile<64, 128>(b, k, b_pitch, start, left, in_b);
      }
    }
    asm volatile("cp.async.commit_group;");
  };

  float sums[WIDE][64] = {};
  request(0), request(1);
  __builtin_assume(k > 0);  // with a way round the loop, the assembler waits after every wgmma
  for (int turn = 0; 64 * turn < k; ++turn) {
    // The tensor cores read by another path than the threads write. The fence joins the two.
    asm volatile("cp.async.wait_group 1; fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    Panel* stage = stage_of(turn);
    begin_products();
#pragma unroll
    for (int d = 0; d < 64; d += 16)
#pragma unroll
      for (int w = 0; w < WIDE; ++w)
        wgmma<BY_ROWS>(sums[w], stage->at(threadIdx.x / 128 * 64, d),
                       BY_ROWS ? stage[1 + w].at(0, d) : stage[1 + w].at(d, 0));
    await_earlier_products();
    request(turn + 2);
  }
  await_and_store(sums, bias, c, m, n);
}

// One thread has the copy engine bring keys and values in turn, and barriers hand the stages
// over. With no __syncthreads() the two warpgroups drift apart, so that one's softmax often
// runs beside the other's products. Blocks with the most keys to see start first.
//
// Slower on a short context, which does not repay fetching the tensor maps.
#include "common/pipeline.cuh"
#include "common/running_softmax.cuh"
#include "common/tensor_copy.cuh"

[[maybe_unused]] constexpr int STAGES = 4;

// What a warpgroup does with a turn of 128 keys, and the thread that brings them.
template <int DEPTH>
struct Attention {
  static constexpr int ACROSS = DEPTH / 64;
  struct Shared {
    Box<64> stages[STAGES][2 * ACROSS], queries[2][ACROSS];
    Box<16> results[THREADS / 32][ACROSS];
    Pipeline<STAGES> pipeline;
    Mbarrier has_queries;
  };
  Shared& shared;
  int length, causal, head = blockIdx.x, first = (gridDim.y - 1 - blockIdx.y) * 128;
  int turns = causal ? first / 128 + 1 : (length + 127) / 128;

  __device__ void init() {
    shared.pipeline.init(1, THREADS / 32);
    if (threadIdx.x == 0) shared.has_queries.init(1);
    __syncthreads();
  }

  __device__ void feed(const CUtensorMap& q, const CUtensorMap& k, const CUtensorMap& v) {
    shared.has_queries.expect(sizeof shared.queries);
    for (int i = 0; i < 2 * ACROSS; ++i)
      shared.queries[i / ACROSS][i % ACROSS].load(q, first + i / ACROSS * 64, i % ACROSS * 64,
                                                  head, shared.has_queries);
    for (unsigned half = 0; half < 2 * turns; ++half) {
      auto& boxes = shared.stages[half % STAGES];
      Mbarrier& full = shared.pipeline.to_fill(half);
      full.expect(sizeof boxes);
      // Boxes lie side by side along the columns of their product: keys, and then depth.
      for (int i = 0, top = half / 2 * 128; i < 2 * ACROSS; ++i)
        if (half % 2) boxes[i].load(v, top + i / ACROSS * 64, i % ACROSS * 64, head, full);
        else boxes[i].load(k, top + i % 2 * 64, i / 2 * 64, head, full);
    }
  }

  __device__ void start_scores(float (&scores)[64], unsigned turn) {
    Box<64>*queries = shared.queries[threadIdx.x / 128], *keys = shared.stages[2 * turn % STAGES];
    shared.pipeline.await(2 * turn);
    begin_products();
#pragma unroll
    for (int d = 0; d < DEPTH; d += 16)
      wgmma<true>(scores, queries[d / 64].at(0, d % 64), keys[d / 64 * 2].at(0, d % 64), d > 0);
    close_products();
  }

  // Once the scores are there.
  __device__ void soften(float (&scores)[64], RunningSoftmax& softmax, int turn) {
    pin(scores);
    shared.pipeline.release(2 * turn);
    int query = first + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    if (turn == turns - 1) mask(scores, query, 128 * turn, length, causal);
    softmax.add(scores);
  }

  __device__ void start_weighing(float (&sums)[DEPTH / 2], unsigned (&shares)[8][4],
                                 unsigned turn) {
    Box<64>* values = shared.stages[(2 * turn + 1) % STAGES];
    shared.pipeline.await(2 * turn + 1);
    pin(sums);
    begin_products();
#pragma unroll
    for (int n = 0; n < 8; ++n) wgmma(sums, shares[n], values[n / 4 * ACROSS].at(n % 4 * 16, 0));
    close_products();
  }

  __device__ void finish_weighing(float (&sums)[DEPTH / 2], int turn) {
    await_groups<0>(), pin(sums);
    shared.pipeline.release(2 * turn + 1);
  }

  __device__ void store(float (&sums)[DEPTH / 2], RunningSoftmax& softmax, const CUtensorMap& o) {
    softmax.finish(), softmax.rescale(sums);
#pragma unroll
    for (int j = 0, warp = threadIdx.x / 32; j < ACROSS; ++j) {
      shared.results[warp][j].write(sums + 32 * j);
      if (threadIdx.x % 32 == 0) shared.results[warp][j].store(o, first + 16 * warp, 64 * j, head);
    }
    await_stores<0>();
  }
};

template <int DEPTH>
__global__ void __launch_bounds__(THREADS + 128, 1)
attention(const __grid_constant__ CUtensorMap q, const __grid_constant__ CUtensorMap k,
          const __grid_constant__ CUtensorMap v, const __grid_constant__ CUtensorMap o,
          int length, int depth, int causal) {
  extern __shared__ __align__(1024) char space[];
  Attention<DEPTH> block{*reinterpret_cast<typename Attention<DEPTH>::Shared*>(space), length, causal};
  block.init();
  if (threadIdx.x >= THREADS) {
    lower_registers_to<24>();
    if (threadIdx.x == THREADS) block.feed(q, k, v);
  } else {
    raise_registers_to<240>();
    float sums[DEPTH / 2] = {}, scores[64] = {};
    unsigned shares[8][4];
    RunningSoftmax softmax(depth);
    block.shared.has_queries.wait(0);
    __builtin_assume(block.turns > 0);
    for (int turn = 0; turn < block.turns; ++turn) {
      block.start_scores(scores, turn), await_groups<0>();
      block.soften(scores, softmax, turn), softmax.rescale(sums), as_operand(shares, scores);
      block.start_weighing(sums, shares, turn), block.finish_weighing(sums, turn);
    }
    block.store(sums, softmax, o);
  }
}

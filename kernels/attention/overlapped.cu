// The exponentials of a turn take half as long as its products, and need no tensor core. So
// a warpgroup starts this turn's scores together with the last turn's weighing, and makes
// its softmax while that runs. The two warpgroups start their products strictly in turn.
#include "attention/tensor_copies.cu"

template <int DEPTH>
__global__ void __launch_bounds__(THREADS + 128, 1)
overlapped(const __grid_constant__ CUtensorMap q, const __grid_constant__ CUtensorMap k,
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
    int group = threadIdx.x / 128, last = block.turns - 1;
    block.shared.has_queries.wait(0);
    if (group == 1) give_turn_to(0);
    block.start_scores(scores, 0), await_groups<0>();
    block.soften(scores, softmax, 0), as_operand(shares, scores);

    for (int turn = 1; turn <= last; ++turn) {
      wait_for_turn(group);
      block.start_scores(scores, turn);
      softmax.rescale(sums);
      block.start_weighing(sums, shares, turn - 1);
      give_turn_to(1 - group);
      await_groups<1>();
      block.soften(scores, softmax, turn), pin(scores);
      block.finish_weighing(sums, turn - 1);
      as_operand(shares, scores);  // only now, since the weighing was reading the last ones
    }

    if (group == 0) wait_for_turn(0);
    softmax.rescale(sums);
    block.start_weighing(sums, shares, last), block.finish_weighing(sums, last);
    block.store(sums, softmax, o);
  }
}

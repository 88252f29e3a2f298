// Both products go to Hopper's wgmma. Two warpgroups have 64 queries each, and take 128 keys a
// turn. The scores stay in registers, which is where wgmma may take its first operand from, and
// the values are read as they lie, since in 16 bits it can transpose.
#include "common/running_softmax.cuh"
#include "common/wgmma16.cuh"

// A matrix of 128 rows is PANELS panels side by side.
template <int PANELS>
__global__ void __launch_bounds__(THREADS, 1)
attention(const floatX* q, const floatX* k, const floatX* v, floatX* o, int length, int depth,
          int causal) {
  extern __shared__ __align__(1024) Panel panels[];  // the queries, and two turns' keys and values
  int first = (gridDim.x - 1 - blockIdx.x) * 128, end = causal ? first + 1 : length;
  int head = blockIdx.y * length * depth, lane = threadIdx.x % 32;
  int query = first + threadIdx.x / 32 * 16 + lane / 4;
  auto request = [&](int slot, const floatX* matrix, int top) {
    start_tile<128, 64 * PANELS>(matrix + head, length, depth, top, 0, [&](int row, int col) {
      return panels[slot * PANELS + col / 64].at(row, col % 64);
    });
  };
  request(0, q, first), request(1, k, 0), request(2, v, 0);

  float sums[PANELS][32] = {};
  RunningSoftmax softmax(depth);
  __builtin_assume(end > 0);
  for (int start = 0, slot = 1; start < end; start += 128, slot ^= 2) {
    asm volatile("cp.async.wait_all; fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    Panel *keys = panels + slot * PANELS, *values = keys + PANELS;
    float scores[1][64] = {};
    begin_products();
#pragma unroll
    for (int d = 0; d < 64 * PANELS; d += 16)
      wgmma<true>(scores[0], panels[d / 64].at(threadIdx.x / 128 * 64, d % 64),
                  keys[d / 64].at(0, d % 64));
    await_products(scores);

    if (int next = start + 128; next < end)
      request(slot ^ 2, k, next), request((slot ^ 2) + 1, v, next);
    else
      mask(scores[0], query, start, length, causal);
    softmax.add(scores[0]);
#pragma unroll
    for (int p = 0; p < PANELS; ++p) softmax.rescale(sums[p]);

    unsigned shares[8][4];
    as_operand(shares, scores[0]);
    begin_products();
#pragma unroll
    for (int n = 0; n < 8; ++n)
#pragma unroll
      for (int p = 0; p < PANELS; ++p) wgmma(sums[p], shares[n], values[p].at(16 * n, 0));
    await_products(sums);
  }

  softmax.finish();
#pragma unroll
  for (int p = 0; p < PANELS; ++p) softmax.rescale(sums[p]);
#pragma unroll
  for (int j = 0; j < 8 * PANELS; ++j)
    store_sums(&sums[j / 8][j % 8 * 4], nullptr, o + head, length, depth, query - lane / 4, 8 * j);
}

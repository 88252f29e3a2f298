// Both products go to Hopper's wgmma. Two warpgroups have 64 queries each, and take 128 keys a
// turn. The scores stay in registers, which is where wgmma may take its first operand from, and
// the values are read as they lie, since in 16 bits it can transpose.
//
// Slower on a short context, which fills few blocks of 128 queries.
#include "common/running_softmax.cuh"
#include "common/wgmma16.cuh"

// 64 x 16 shares in registers, by 16 keys' 64 values.
__device__ void weigh(float (&sums)[32], const unsigned (&shares)[4], const floatX* values) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n64k16.f32." PTX_FORMAT "." PTX_FORMAT " {"
      " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15,"
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31},"
      "{%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
      : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)
      : "r"(shares[0]), "r"(shares[1]), "r"(shares[2]), "r"(shares[3]), "l"(descriptor(values))
      : "memory");
}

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
#pragma unroll
      for (int i = 0; i < 64; ++i) {
        int key = start + i / 4 * 8 + lane % 4 * 2 + i % 2;
        if (key >= length || (causal && key > query + i % 4 / 2 * 8)) scores[0][i] = -INFINITY;
      }
    softmax.add(scores[0], sums);

    unsigned shares[8][4];
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      shares[i / 4][i % 4] = paired(scores[0][2 * i], scores[0][2 * i + 1]);
      asm volatile("" : "+r"(shares[i / 4][i % 4]));  // so that it is made before the fence
    }
    begin_products();
#pragma unroll
    for (int n = 0; n < 8; ++n)
#pragma unroll
      for (int p = 0; p < PANELS; ++p) weigh(sums[p], shares[n], values[p].at(16 * n, 0));
    await_products(sums);
  }

  softmax.divide(sums);
#pragma unroll
  for (int j = 0; j < 8 * PANELS; ++j)
    store_sums(&sums[j / 8][j % 8 * 4], nullptr, o + head, length, depth, query - lane / 4, 8 * j);
}

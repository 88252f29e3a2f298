// Float accuracy from Hopper's tensor cores, with three TF32 products for each of floats. A
// first launch cuts the keys and values into heads and tails, once for all the blocks that
// use them. Queries and shares are cut in registers, where wgmma takes its first operand.
#include "common/pipeline.cuh"
#include "common/running_softmax.cuh"
#include "common/warpgroup_mma.cuh"

[[maybe_unused]] constexpr int THREADS = 256, KEYS = 64, STAGES = 8;

// For each 64 keys, their own panels along the depth and then their values', in the order of use.
__global__ void make_panels(const float* k, const float* v, PanelOf<64>* panels, int length,
                            int depth, int turns, int parts) {
  int part = blockIdx.x % parts, first = blockIdx.x / parts % turns * KEYS, across = parts / 4;
  int head = blockIdx.x / parts / turns * length * depth;
  if (part < parts / 2) {
    make_panel(panels[blockIdx.x], part * TERMS, depth, first, length,
               [&](int d, int key) { return k[head + key * depth + d]; });
    return;
  }
  part -= parts / 2, first += part / across * TERMS;
  make_panel(panels[blockIdx.x], 0, TERMS, part % across * 64, depth, [&](int term, int d) {
    // A lane has the scores of keys 2t and 2t + 1, and will pass them off as terms t and t + 4.
    int key = first + term / 8 * 8 + term % 4 * 2 + term / 4 % 2;
    return key < length ? v[head + key * depth + d] : 0.0f;
  });
}

template <int DEPTH>
__global__ void __launch_bounds__(THREADS + 128, 1)
attention(const float* q, const PanelOf<64>* panels, float* o, int length, int depth, int causal,
          int turns, int parts) {
  extern __shared__ __align__(128) PanelOf<64> stages[];
  __shared__ Pipeline<STAGES> pipeline;
  pipeline.init(1, THREADS / 32);
  __syncthreads();
  int first = (gridDim.y - 1 - blockIdx.y) * 128, end = causal ? min(length, first + 128) : length;
  __builtin_assume(end > 0);

  if (threadIdx.x >= THREADS) {
    lower_registers_to<40>();
    panels += blockIdx.x * turns * parts;
    for (int i = 0; i < (end + KEYS - 1) / KEYS * parts && threadIdx.x == THREADS; ++i)
      pipeline.to_fill(i).request(stages[i % STAGES], panels[i]);
  } else {
    raise_registers_to<232>();
    int query = first + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    q += blockIdx.x * length * depth, o += blockIdx.x * length * depth;
    // The queries do not fit in registers too, so each thread parks its own behind the stages.
    float4* parked = reinterpret_cast<float4*>(stages + STAGES) + threadIdx.x;
    auto at = [&](int row, int d) { return row < length && d < depth ? q[row * depth + d] : 0.0f; };
#pragma unroll
    for (int d = t, s = 0; s < DEPTH / 8; ++s, d += 8)
      parked[s * THREADS] = {at(query, d), at(query + 8, d), at(query, d + 4), at(query + 8, d + 4)};

    float sums[DEPTH / 64][32] = {}, part[32] = {};
    Split a[4][4];
    RunningSoftmax softmax(depth);
    unsigned used = 0;
    auto add_next_product = [&](float (&to)[32]) {
      pipeline.await(used);
      start_product(part, a, stages[used % STAGES]);
      finish_product(to, part);
      pipeline.release(used++);
    };
    for (int start = 0; start < end; start += KEYS) {
      float scores[32] = {};
#pragma unroll
      for (int slice = 0; slice < DEPTH / TERMS; ++slice) {
        for (int s = 0; s < 4; ++s) {
          auto [x, y, z, w] = parked[(4 * slice + s) * THREADS];
          a[s][0] = split(x), a[s][1] = split(y), a[s][2] = split(z), a[s][3] = split(w);
        }
        add_next_product(scores), pin(scores);
      }
      if (start + 128 >= end) mask(scores, query, start, length, causal);
      softmax.add(scores);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        for (int e = 0; e < 16; ++e)
          a[e / 4][e % 4] = split(scores[16 * half + e / 4 * 4 + e % 2 * 2 + e / 2 % 2]);
#pragma unroll
        for (int p = 0; p < DEPTH / 64; ++p) {
          if (half == 0) softmax.rescale(sums[p]);
          add_next_product(sums[p]);
        }
      }
    }

    softmax.finish();
#pragma unroll
    for (int i = 0; i < DEPTH / 2; ++i) {
      if (i % 32 == 0) softmax.rescale(sums[i / 32]);
      int row = query + i % 4 / 2 * 8, d = i / 4 * 8 + 2 * t + i % 2;
      if (row < length && d < depth) o[row * depth + d] = sums[i / 32][i % 32];
    }
  }
}

// A warp takes one query through all the keys, and keeps a running softmax: whenever the peak
// rises, what has been summed so far is scaled down to match. No score is ever stored.
//
// Slower on a small job: each key waits for the one before, with few other warps to run meanwhile.
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

// A lane holds SHARE elements of a row, 32 apart.
template <int SHARE>
__global__ void attention(const floatX* q, const floatX* k, const floatX* v, floatX* o,
                          int length, int depth, int causal) {
  int query = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
  if (query >= length) return;
  int head = blockIdx.y * length * depth + lane, left = depth - lane;
  q += head + query * depth, o += head + query * depth, k += head, v += head;

  float asked[SHARE], sums[SHARE] = {}, peak = -INFINITY, total = 0.0f;
  for (int i = 0; i < SHARE; ++i) asked[i] = 32 * i < left ? float(q[32 * i]) : 0.0f;
  for (int key = 0; key < (causal ? query + 1 : length); ++key) {
    float score = 0.0f;
    for (int i = 0; i < SHARE; ++i)
      if (32 * i < left) score += asked[i] * float(k[key * depth + 32 * i]);
    score = warp_reduce(score, Add()) * rsqrtf(depth);

    float higher = fmaxf(peak, score);
    float rescale = expf(peak - higher), share = expf(score - higher);
    peak = higher;
    total = total * rescale + share;
    for (int i = 0; i < SHARE; ++i)
      if (32 * i < left) sums[i] = sums[i] * rescale + share * float(v[key * depth + 32 * i]);
  }
  for (int i = 0; i < SHARE; ++i)
    if (32 * i < left) o[32 * i] = sums[i] / total;
}

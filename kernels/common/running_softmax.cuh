// The softmax of attention/tensor_cores.cu, for the rungs above it. Of each four numbers that a
// lane has from the tensor cores, two are of one row and two of another, and four lanes share those.
#pragma once

// Hides the keys, from `start` on, that lie past the end or that a causal query may not see.
template <int SCORES>
__device__ void mask(float (&scores)[SCORES], int query, int start, int length, bool causal) {
  int key = start + threadIdx.x % 4 * 2;
  int last[2] = {min(length - 1, causal ? query : length) - key,
                 min(length - 1, causal ? query + 8 : length) - key};
#pragma unroll
  for (int i = 0; i < SCORES; ++i)
    if (i / 4 * 8 + i % 2 > last[i / 2 % 2]) scores[i] = -INFINITY;
}

struct RunningSoftmax {
  float scale, peaks[2] = {-INFINITY, -INFINITY}, totals[2] = {}, factors[2];

  // With log2(e), since the card's exponential is 2^x.
  __device__ explicit RunningSoftmax(int depth) : scale(rsqrtf(depth) * 1.44269504f) {}

  __device__ float share(float below_peak) const {
    float power = below_peak * scale;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
  }

  // Makes shares of the scores. The sums so far must then be rescaled to the new peaks.
  template <int SCORES>
  __device__ void add(float (&scores)[SCORES]) {
    float higher[2] = {peaks[0], peaks[1]};
#pragma unroll
    for (int i = 0; i < SCORES; ++i) higher[i / 2 % 2] = fmaxf(higher[i / 2 % 2], scores[i]);
    for (int r = 0; r < 2; ++r) {
      for (int apart = 1; apart <= 2; ++apart)
        higher[r] = fmaxf(higher[r], __shfl_xor_sync(0xffffffff, higher[r], apart));
      totals[r] *= factors[r] = share(peaks[r] - higher[r]);
      peaks[r] = higher[r];
    }
#pragma unroll
    for (int i = 0; i < SCORES; ++i)
      totals[i / 2 % 2] += scores[i] = share(scores[i] - peaks[i / 2 % 2]);
  }

  template <int SUMS>
  __device__ void rescale(float (&sums)[SUMS]) const {
#pragma unroll
    for (int i = 0; i < SUMS; ++i) sums[i] *= factors[i / 2 % 2];
  }

  // After this, to rescale is to divide by the totals.
  __device__ void finish() {
    for (int r = 0; r < 2; ++r) {
      float total = totals[r] + __shfl_xor_sync(0xffffffff, totals[r], 1);
      factors[r] = 1.0f / (total + __shfl_xor_sync(0xffffffff, total, 2));
    }
  }
};

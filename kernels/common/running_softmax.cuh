// The softmax of attention/tensor_cores.cu, for the rung above it. Of each four numbers that a
// lane has from the tensor cores, two are of one row and two of another, and four lanes share those.
#pragma once

struct RunningSoftmax {
  float scale, peaks[2] = {-INFINITY, -INFINITY}, totals[2] = {};

  // With log2(e), since the card's exponential is 2^x.
  __device__ explicit RunningSoftmax(int depth) : scale(rsqrtf(depth) * 1.44269504f) {}

  __device__ float share(float below_peak) const {
    float power = below_peak * scale;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
    return power;
  }

  // Makes shares of the scores, and scales the sums so far to the new peaks.
  template <int SCORES, int PARTS, int SUMS>
  __device__ void add(float (&scores)[SCORES], float (&sums)[PARTS][SUMS]) {
    float higher[2] = {peaks[0], peaks[1]}, factors[2];
#pragma unroll
    for (int i = 0; i < SCORES; ++i) higher[i / 2 % 2] = fmaxf(higher[i / 2 % 2], scores[i]);
    for (int r = 0; r < 2; ++r) {
      for (int apart = 1; apart <= 2; ++apart)
        higher[r] = fmaxf(higher[r], __shfl_xor_sync(0xffffffff, higher[r], apart));
      totals[r] *= factors[r] = share(peaks[r] - higher[r]);
      peaks[r] = higher[r];
    }
    multiply(sums, factors);
#pragma unroll
    for (int i = 0; i < SCORES; ++i)
      totals[i / 2 % 2] += scores[i] = share(scores[i] - peaks[i / 2 % 2]);
  }

  template <int PARTS, int SUMS>
  __device__ void divide(float (&sums)[PARTS][SUMS]) {
    for (float& total : totals) {
      total += __shfl_xor_sync(0xffffffff, total, 1);
      total = 1.0f / (total + __shfl_xor_sync(0xffffffff, total, 2));
    }
    multiply(sums, totals);
  }

  template <int PARTS, int SUMS>
  __device__ static void multiply(float (&sums)[PARTS][SUMS], const float (&factors)[2]) {
#pragma unroll
    for (int i = 0; i < PARTS * SUMS; ++i) sums[i / SUMS][i % SUMS] *= factors[i / 2 % 2];
  }
};

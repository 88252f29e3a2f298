// Keeps nothing: an online pass finds the peak and the total, and a second finds the row in the cache. Powers of two.
// block = 512
// grid = rows
#include "common/block_reduce.cuh"

__device__ float power(float of) { return exp2f(of * 1.44269504f); }

__global__ void fastest_softmax(const float* __restrict__ x, float* __restrict__ y, int rows, int cols) {
  const int begin = cols * blockIdx.x + threadIdx.x, end = cols * (blockIdx.x + 1);
  float peak = -1e30f, total = 0;
  for (int at = begin; at < end; at += 8 * 512) {
    float batch[8], higher = peak;
    for (int i = 0; i < 8; ++i) higher = max(higher, batch[i] = at + 512 * i < end ? x[at + 512 * i] : -1e30f);
    total *= power(peak - higher);
    for (float value : batch) total += power(value - higher);
    peak = higher;
  }
  const float top = block_reduce(peak, peak, Larger());
  const float inverse = 1 / block_reduce(total * power(peak - top), 0.0f, Add());
#pragma unroll 8
  for (int at = begin; at < end; at += 512) y[at] = inverse * power(x[at] - top);
}

// A warp takes two outputs, so each load of x serves twice. Its eight sums are folded together, by nine shuffles.
// block = 128
// grid = ceil(outputs / 8)
template <int COUNT>
__device__ void trade(float* sums, int mask) {
  const bool upper = threadIdx.x & mask;
  for (int e = 0; e < COUNT; ++e)
    sums[e] = (upper ? sums[e + COUNT] : sums[e]) + __shfl_xor_sync(~0u, upper ? sums[e] : sums[e + COUNT], mask);
}

__global__ void fastest_layer(const float* x, const float* w, const float* b, float* y,
                              int batch, int inputs, int outputs) {
  const int pair = 8 * blockIdx.x + threadIdx.x / 32 * 2, lane = threadIdx.x & 31;
  const float *one = w + inputs * min(pair, outputs - 1), *other = w + inputs * min(pair + 1, outputs - 1);
  float sums[8] = {0};
#pragma unroll 8
  for (int at = lane; at < inputs; at += 32)
    for (int s = 0; s < 4; ++s) {
      const float value = x[inputs * (s < batch ? s : 0) + at];
      sums[s] = fmaf(value, one[at], sums[s]);
      sums[4 + s] = fmaf(value, other[at], sums[4 + s]);
    }
  trade<4>(sums, 4), trade<2>(sums, 2), trade<1>(sums, 1);
  float dot = sums[0] + __shfl_xor_sync(~0u, sums[0], 8);
  dot += __shfl_xor_sync(~0u, dot, 16);
  const int s = lane % 4, o = pair + lane / 4;
  if (lane < 8 && s < batch && o < outputs) y[outputs * s + o] = b[o] + dot;
}

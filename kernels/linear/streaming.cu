// For one sample, the only cost is reading w once. A block takes each row, in aligned
// packs, four in flight per thread. The packs at a row's ends reach into its neighbours,
// and those floats are left out, so a row of 785 needs no head or tail.
//
// Slower with more than a few samples, since each reads w again.
#include "common/block_reduce.cuh"
#include "common/ragged_pack.cuh"

__global__ void linear(const float* x, const float* w, const float* b, float* y,
                       int batch, int inputs, int outputs) {
  constexpr int IN_FLIGHT = 4;
  int output = blockIdx.x / batch, sample = blockIdx.x % batch;
  int row = output * inputs, step = blockDim.x * PACK_SIZE;
  x += sample * inputs;
  float bias = b[output], sum = 0.0f;
  for (int start = threadIdx.x * PACK_SIZE - row % PACK_SIZE; start < inputs;
       start += IN_FLIGHT * step) {
    Pack packs[IN_FLIGHT] = {};
#pragma unroll
    for (int p = 0, k = start; p < IN_FLIGHT; ++p, k += step)
      if (k < inputs) packs[p] = load_pack(w, row + k, outputs * inputs);
#pragma unroll
    for (int p = 0, k = start; p < IN_FLIGHT; ++p, k += step)
      for (int i = 0; i < PACK_SIZE; ++i) {
        bool inside = unsigned(k + i) < inputs;
        sum += (inside ? packs[p].values[i] : 0.0f) * (inside ? x[k + i] : 0.0f);
      }
  }
  sum = block_reduce(sum, 0.0f, Add());
  if (threadIdx.x == 0) y[sample * outputs + output] = sum + bias;
}

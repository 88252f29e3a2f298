// For one sample, the only cost is reading w once. A block takes each row, in aligned
// packs, four in flight per thread. It starts at the boundary before the row, so a row of
// 785 needs no separate head or tail to wait for.
//
// Slower with more than a few samples, since each reads w again.
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"
#include "common/load_once.cuh"
#include "common/ragged_pack.cuh"

__global__ void linear(const floatX* x, const floatX* w, const floatX* b, floatX* y,
                       int batch, int inputs, int outputs) {
  constexpr int IN_FLIGHT = 4;
  int output = blockIdx.x / batch, sample = blockIdx.x % batch;
  int row = output * inputs, step = blockDim.x * PACK_SIZE;
  x += sample * inputs;
  float bias = b[output], sum = 0.0f;
  for (int start = threadIdx.x * PACK_SIZE - row % PACK_SIZE; start < inputs;
       start += IN_FLIGHT * step) {
    Pack ws[IN_FLIGHT] = {}, xs[IN_FLIGHT] = {};
#pragma unroll
    for (int p = 0, k = start; p < IN_FLIGHT; ++p, k += step)
      if (k >= 0 && k + PACK_SIZE <= inputs) {
        ws[p] = load_once(reinterpret_cast<const Pack*>(w + row + k));
        xs[p] = load_pack(x, k, inputs);
      } else if (k < inputs) {
        for (int i = 0; i < PACK_SIZE; ++i)
          if (unsigned(k + i) < inputs)
            ws[p].values[i] = w[row + k + i], xs[p].values[i] = x[k + i];
      }
    for (int p = 0; p < IN_FLIGHT; ++p)
      for (int i = 0; i < PACK_SIZE; ++i)
        sum += float(ws[p].values[i]) * float(xs[p].values[i]);
  }
  sum = block_reduce(sum, 0.0f, Add());
  if (threadIdx.x == 0) y[sample * outputs + output] = sum + bias;
}

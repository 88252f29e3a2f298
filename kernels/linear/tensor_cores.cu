// Large tiles on tensor cores, at float accuracy (3xTF32). Where the outputs make too few
// tiles for the card, blockIdx.z splits the inputs, and a second launch adds the slices.
//
// Slower for a small batch, where most of each tile's rows are empty.
#include "common/sum_slices.cuh"
#include "common/tensor_product.cuh"

template <int ROWS, int COLS>
__global__ void __launch_bounds__(THREADS, 1)
linear(const float* x, const float* w, const float* b, float* y,
       int batch, int inputs, int outputs, int share) {
  int first = blockIdx.z * share;
  y += blockIdx.z * batch * outputs;
  tensor_layer<ROWS, COLS>(
      x, w, batch, inputs, outputs, first, min(inputs, first + share),
      [](float weight) { return weight; },
      [&](int sample, int output, float sum) {
        y[sample * outputs + output] = sum + (first ? 0.0f : __ldg(b + output));
      });
}

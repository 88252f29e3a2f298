// Hopper's wgmma, on the transposed product w x^T. The large w is then the operand that
// is read as it lies, 785 to a row or not, and only the small x is repacked.
//
// Slower for a small batch, where most of each tile's 128 samples are missing.
#include "common/sum_slices.cuh"
#include "common/warpgroup_product.cuh"

__global__ void make_panels(const float* x, Panel* panels, int batch, int inputs) {
  make_panel(panels[blockIdx.x * gridDim.y + blockIdx.y], blockIdx.x * TERMS, inputs,
             blockIdx.y * SIDE, batch, [&](int i, int sample) { return x[sample * inputs + i]; });
}

__global__ void __launch_bounds__(THREADS, 1)
linear(const Panel* panels, const float* w, const float* b, float* y,
       int batch, int inputs, int outputs, int turns, int share) {
  int first = blockIdx.z * share;
  warpgroup_product<true>(
      panels, first, min(turns, first + share),
      [&](WarpRows& tile, int turn) { copy_own_rows(tile, w, outputs, inputs, turn); },
      [](float weight, int) { return weight; },
      first ? nullptr : b, y + blockIdx.z * batch * outputs, batch, outputs);
}

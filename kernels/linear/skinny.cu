// Up to 16 samples share one pass over w, on tensor cores, so the time is still that of
// reading the weights. TILES is chosen to give each multiprocessor one block.
//
// Slower for a single sample, which leaves 15 of the 16 rows empty, and for many more
// than 16, since every 16 read w again.
#include "common/skinny_product.cuh"

template <int TILES, bool ALIGNED>
__global__ void __launch_bounds__(32 * WARPS, 1)
linear(const float* x, const float* w, const float* b, float* y,
       int batch, int inputs, int outputs) {
  auto as_it_is = [](int, const Quad* quads, int i) { return quads[0].values[i]; };
  skinny_product<TILES, ALIGNED, 1, 1>(
      {x}, {w}, batch, inputs, outputs, as_it_is, as_it_is,
      [&](int, int sample, int output, float sum) {
        y[sample * outputs + output] = sum + b[output];
      });
}

// The same product, with no copy: as a tile is loaded, each entry's place in x is worked
// out. That trades the columns' memory and traffic for integer arithmetic.
//
// Slower with many filters, since every row of tiles works the same places out again.
#include "common/conv.cuh"
#include "common/tiled_product.cuh"

__global__ void __launch_bounds__(THREADS)
conv2d(const float* x, const float* w, float* y, Conv s) {
  int terms = s.channels * s.taps(), cols = s.batch * s.pixels();
  tiled_product<TERMS, SIDES>(
      s.filters, cols, 0, terms,
      [&](int filter, int term) { return w[filter * terms + term]; },
      [&](int term, int col) { return s.unfolded(x, term, col); },
      [&](int filter, int col, float sum) { y[s.output_index(filter, col)] = sum; });
}

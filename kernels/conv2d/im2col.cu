// Copying each window into a column turns the convolution into a matrix product, whose
// register tiles use every load many times. The copy is size x size times the input.
//
// Slower where the outputs make only a few tiles, and so only a few blocks.
#include "common/conv.cuh"
#include "common/tiled_product.cuh"

__global__ void unfold(const float* x, float* columns, Conv s) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, cols = s.batch * s.pixels();
  if (i / cols < s.channels * s.taps()) columns[i] = s.unfolded(x, i / cols, i % cols);
}

__global__ void __launch_bounds__(THREADS)
conv2d(const float* columns, const float* w, float* y, Conv s) {
  int terms = s.channels * s.taps(), cols = s.batch * s.pixels();
  tiled_product<TERMS, SIDES>(
      s.filters, cols, 0, terms,
      [&](int filter, int term) { return w[filter * terms + term]; },
      [&](int term, int col) { return columns[term * cols + col]; },
      [&](int filter, int col, float sum) { y[s.output_index(filter, col)] = sum; });
}

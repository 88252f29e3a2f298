// With the windows unfolded, dw = dy columns^T is a tiled product. Its result is small
// and its sums are long, so they are split between blocks, and the slices added after.
//
// Slower on a tiny layer, which is three launches and mostly empty tiles.
#include "common/conv.cuh"
#include "common/sum_slices.cuh"
#include "common/tiled_product.cuh"

__global__ void unfold(const float* x, float* columns, Conv s) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, cols = s.batch * s.pixels();
  if (i / cols < s.channels * s.taps()) columns[i] = s.unfolded(x, i / cols, i % cols);
}

__global__ void __launch_bounds__(THREADS)
weight_grad(const float* dy, const float* columns, float* slices, Conv s, int share) {
  int rows = s.channels * s.taps(), cols = s.batch * s.pixels();
  int first = blockIdx.z * share;
  slices += blockIdx.z * s.filters * rows;
  tiled_product<TERMS, TERMS>(
      s.filters, rows, first, min(cols, first + share),
      [&](int filter, int col) { return dy[s.output_index(filter, col)]; },
      [&](int col, int row) { return columns[row * cols + col]; },
      [&](int filter, int row, float sum) { slices[filter * rows + row] = sum; });
}

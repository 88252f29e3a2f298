// The forward pass in reverse: a tiled product, w^T dy, gives the gradient of every
// window's column. Folding the columns back then adds up the windows that overlap.
//
// Slower on a tiny layer, which is all launches and mostly empty tiles.
#include "common/conv.cuh"
#include "common/tiled_product.cuh"

__global__ void __launch_bounds__(THREADS)
column_grad(const float* dy, const float* w, float* columns, Conv s) {
  int rows = s.channels * s.taps(), cols = s.batch * s.pixels();
  tiled_product<SIDES, SIDES>(
      rows, cols, 0, s.filters,
      [&](int row, int filter) { return w[filter * rows + row]; },
      [&](int filter, int col) { return dy[s.output_index(filter, col)]; },
      [&](int row, int col, float sum) { columns[row * cols + col] = sum; });
}

__global__ void fold(const float* columns, float* dx, Conv s) {
  int input = blockIdx.x * blockDim.x + threadIdx.x, places = s.height * s.width;
  int image = input / places / s.channels, channel = input / places % s.channels;
  if (image >= s.batch) return;
  float sum = 0.0f;
  s.windows_over(input % places, [&](int tap, int pixel) {
    sum += columns[((channel * s.taps() + tap) * s.batch + image) * s.pixels() + pixel];
  });
  dx[input] = sum;
}

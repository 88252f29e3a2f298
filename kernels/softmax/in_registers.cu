// Each thread loads its VALUES of the row at once, and keeps them in registers. The row
// crosses the memory bus once each way, and each exponential is taken once.
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

template <int VALUES>
__global__ void __launch_bounds__(1024)
softmax(const floatX* x, floatX* y, int rows, int cols) {
  // Each warp takes an unbroken stretch, so that a load's offset is a constant.
  int first = threadIdx.x / 32 * 32 * VALUES + threadIdx.x % 32, left = cols - first;
  x += blockIdx.x * cols + first;
  y += blockIdx.x * cols + first;

  float values[VALUES], peak = -INFINITY, sum = 0.0f;
#pragma unroll
  for (int i = 0; i < VALUES; ++i) values[i] = 32 * i < left ? float(x[32 * i]) : -INFINITY;
#pragma unroll
  for (float value : values) peak = fmaxf(peak, value);
  peak = block_reduce(peak, -INFINITY, Larger());
#pragma unroll
  for (float& value : values) sum += value = __expf(value - peak);
  float scale = 1.0f / block_reduce(sum, 0.0f, Add());
#pragma unroll
  for (int i = 0; i < VALUES; ++i)
    if (32 * i < left) y[32 * i] = values[i] * scale;
}

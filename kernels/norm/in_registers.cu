// Each thread loads its VALUES of the row at once, and keeps them in registers, so the row is
// read once and all of it is in flight together. No load is wide, so 785 columns are as
// good as 768.
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

template <int VALUES>
__global__ void __launch_bounds__(1024)
normalise(const floatX* __restrict__ x, const floatX* __restrict__ weight,
          const floatX* __restrict__ bias, floatX* __restrict__ y, int rows, int cols) {
  // Each warp takes an unbroken stretch, so that a load's offset is a constant.
  int first = threadIdx.x / 32 * 32 * VALUES + threadIdx.x % 32, left = cols - first;
  x += blockIdx.x * cols + first;
  y += blockIdx.x * cols + first;

  floatX loaded[VALUES];
  float values[VALUES], sum = 0.0f, squares = 0.0f;
#pragma unroll
  for (int i = 0; i < VALUES; ++i) loaded[i] = 32 * i < left ? x[32 * i] : floatX(0.0f);
#pragma unroll
  for (int i = 0; i < VALUES; ++i) sum += values[i] = loaded[i];
  float mean = CENTRED ? block_reduce(sum, 0.0f, Add()) / cols : 0.0f;
#pragma unroll
  for (int i = 0; i < VALUES; ++i) {
    values[i] -= mean;
    if (32 * i < left) squares += values[i] * values[i];
  }
  float scale = rsqrtf(block_reduce(squares, 0.0f, Add()) / cols + 1e-5f);

#pragma unroll
  for (int i = 0; i < VALUES; ++i)
    if (32 * i < left)
      y[32 * i] = values[i] * scale * float(weight[first + 32 * i]) +
                  (CENTRED ? float(bias[first + 32 * i]) : 0.0f);
}

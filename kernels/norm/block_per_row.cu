// A block shares a row, so its loads are coalesced, and shuffles join the threads' sums.
// The second and third walks find the row in the cache.
#include "common/block_reduce.cuh"
#include "common/float_x.cuh"

__global__ void normalise(const floatX* x, const floatX* weight, const floatX* bias, floatX* y,
                          int rows, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float sum = 0.0f, squares = 0.0f;
  for (int i = threadIdx.x; CENTRED && i < cols; i += BLOCK_SIZE) sum += float(x[i]);
  float mean = CENTRED ? block_reduce(sum, 0.0f, Add()) / cols : 0.0f;
  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE)
    squares += (float(x[i]) - mean) * (float(x[i]) - mean);
  float variance = block_reduce(squares, 0.0f, Add()) / cols;
  float scale = rsqrtf(variance + 1e-5f);

  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE)
    y[i] = (float(x[i]) - mean) * scale * float(weight[i]) + (CENTRED ? float(bias[i]) : 0.0f);
}

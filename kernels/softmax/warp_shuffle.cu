// Shuffles take the tree's place within each warp, and again over the warps' results.
// That leaves one barrier for each reduction, where the tree had one for each round.
#include "common/float_x.cuh"

// Each call passes a lambda of its own, and so gets a shared array of its own.
template <class Combine>
__device__ float shuffled(float value, Combine combine) {
  constexpr int WARPS = BLOCK_SIZE / 32;
  __shared__ float values[WARPS];
  for (int distance = 16; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
  if (threadIdx.x % 32 == 0) values[threadIdx.x / 32] = value;
  __syncthreads();
  value = values[threadIdx.x % WARPS];
  for (int distance = WARPS / 2; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
  return value;
}

__global__ void softmax(const floatX* x, floatX* y, int rows, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float peak = -INFINITY, sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) peak = fmaxf(peak, x[i]);
  peak = shuffled(peak, [](float a, float b) { return fmaxf(a, b); });
  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) sum += expf(float(x[i]) - peak);
  sum = shuffled(sum, [](float a, float b) { return a + b; });

  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) y[i] = expf(float(x[i]) - peak) / sum;
}

// Each thread scans only its own share of the row, and a tree in shared memory combines
// the shares: log2(BLOCK_SIZE) rounds in place of a whole scan per thread.
#include "common/float_x.cuh"

// Each call passes a lambda of its own, and so gets a shared array of its own.
template <class Combine>
__device__ float tree(float value, Combine combine) {
  __shared__ float values[BLOCK_SIZE];
  int t = threadIdx.x;
  values[t] = value;
  __syncthreads();
  for (int distance = BLOCK_SIZE / 2; distance > 0; distance /= 2) {
    if (t < distance) values[t] = combine(values[t], values[t + distance]);
    __syncthreads();
  }
  return values[0];
}

__global__ void softmax(const floatX* x, floatX* y, int rows, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float peak = -INFINITY, sum = 0.0f;
  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) peak = fmaxf(peak, x[i]);
  peak = tree(peak, [](float a, float b) { return fmaxf(a, b); });
  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) sum += expf(float(x[i]) - peak);
  sum = tree(sum, [](float a, float b) { return a + b; });

  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) y[i] = expf(float(x[i]) - peak) / sum;
}

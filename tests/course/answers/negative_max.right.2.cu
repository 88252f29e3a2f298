// A tree in shared memory, with the lowest finite float in the gaps.
#include <cfloat>

__global__ void negative_max(const float* x, float* largest, int cols) {
  __shared__ float best[128];
  const float* row = x + (size_t)blockIdx.x * cols;
  const unsigned t = threadIdx.x;
  float own = -FLT_MAX;
  for (unsigned col = t; col < cols; col += blockDim.x)
    if (row[col] > own) own = row[col];
  best[t] = own;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half && best[t + half] > best[t]) best[t] = best[t + half];
  }
  if (t == 0) largest[blockIdx.x] = best[0];
}

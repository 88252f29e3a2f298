// Adds up rows, each of which the copy engine brings to shared memory. They lie `pitch` apart.
#include "common/mbarrier.cuh"

constexpr int COLS = 64;
using Row = float[COLS];

__global__ void add_rows(const float* x, float* y, int rows, int pitch) {
  __shared__ alignas(16) Row row;
  __shared__ Mbarrier full;
  if (threadIdx.x == 0) full.init(1);
  float sum = 0.0f;
  for (int r = 0; r < rows; ++r) {
    const float* from = x + r * pitch;
    __syncthreads();
    if (threadIdx.x == 0) full.request(row, *reinterpret_cast<const Row*>(from));
    full.wait(r);
    sum += row[threadIdx.x];
  }
  y[threadIdx.x] = sum;
}

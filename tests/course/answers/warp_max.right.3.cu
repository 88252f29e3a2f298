// Clamps the indices so that every lane has a value, and folds upwards by a template.
template <int DISTANCE>
__device__ float fold(float value) {
  value = max(value, __shfl_up_sync(0xffffffff, value, DISTANCE));
  if constexpr (DISTANCE < 16) return fold<2 * DISTANCE>(value);
  else return value;
}

__global__ void warp_max(const float* x, float* largest, int rows, int cols) {
  const int lane = threadIdx.x & 31, row = 4 * blockIdx.x + (threadIdx.x >> 5);
  const float* values = x + min(row, rows - 1) * cols;
  float best = values[min(lane, cols - 1)];
  for (int first = 32; first < cols; first += 32)
    best = max(best, values[min(first + lane, cols - 1)]);
  best = fold<1>(best);
  if (lane == 31 && row < rows) largest[row] = best;
}

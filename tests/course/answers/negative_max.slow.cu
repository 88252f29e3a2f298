// One thread scans the row.
__global__ void negative_max(const float* x, float* largest, int cols) {
  if (threadIdx.x > 0) return;
  const float* in = x + blockIdx.x * cols;
  float best = in[0];
  for (int col = 1; col < cols; ++col) best = fmaxf(best, in[col]);
  largest[blockIdx.x] = best;
}

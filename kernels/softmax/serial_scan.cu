// A block per row, in which every thread scans the whole row for its maximum, and again
// for its sum: right, but the same work BLOCK_SIZE times. Subtracting the maximum keeps
// expf from overflowing, as it does above 88.

__global__ void softmax(const float* x, float* y, int rows, int cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float peak = -INFINITY, sum = 0.0f;
  for (int i = 0; i < cols; ++i) peak = fmaxf(peak, x[i]);
  for (int i = 0; i < cols; ++i) sum += expf(x[i] - peak);

  for (int i = threadIdx.x; i < cols; i += BLOCK_SIZE) y[i] = expf(x[i] - peak) / sum;
}

// Softmax of one vector. Every thread scans for the maximum, and again for the sum.

__global__ void softmax(const float* x, float* y, int cols) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= cols) return;
  int first = 0, end = cols;
  float peak = -INFINITY, sum = 0.0f;
  for (int j = first; j < end; ++j) peak = fmaxf(peak, x[j]);
  for (int j = first; j < end; ++j) sum += expf(x[j] - peak);
  y[i] = expf(x[i] - peak) / sum;
}

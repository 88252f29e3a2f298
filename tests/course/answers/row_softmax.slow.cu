// Every thread scans the whole row, twice.
__global__ void row_softmax(const float* x, float* y, int cols) {
  const float* in = x + blockIdx.x * cols;
  float largest = in[0], sum = 0.0f;
  for (int col = 0; col < cols; ++col) largest = fmaxf(largest, in[col]);
  for (int col = 0; col < cols; ++col) sum += expf(in[col] - largest);
  for (int col = threadIdx.x; col < cols; col += 128)
    y[blockIdx.x * cols + col] = expf(in[col] - largest) / sum;
}

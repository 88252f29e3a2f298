// One lane wastes no sector of its request, but makes a request for each float.
__global__ void column_sums(const float* x, float* sums, int rows, int cols) {
  int col = blockIdx.x * 32 + threadIdx.y;
  if (col >= cols || threadIdx.x > 0) return;
  float sum = 0.0f;
  for (int row = 0; row < rows; ++row) sum += x[row * cols + col];
  sums[col] = sum;
}

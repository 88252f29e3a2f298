// Every lane needs the total, and shuffling down leaves it in lane 0 alone. For a row of
// zeros the scale would be infinite, and 0 times that is NaN.

__global__ void unit_rows(const float* x, float* y, int cols) {
  int start = blockIdx.x * cols;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) squares += x[start + i] * x[start + i];
  for (int distance = 16; distance > 0; distance /= 2)
    squares += __shfl_xor_sync(0xffffffff, squares, distance);
  float scale = squares > 0.0f ? rsqrtf(squares) : 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) y[start + i] = x[start + i] * scale;
}

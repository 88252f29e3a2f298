__global__ void unit_rows(const float* x, float* y, int cols) {
  int start = blockIdx.x * cols;
  float squares = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) squares += x[start + i] * x[start + i];
  for (int distance = 16; distance > 0; distance /= 2)
    squares += __shfl_down_sync(0xffffffff, squares, distance);
  float scale = rsqrtf(squares);
  for (int i = threadIdx.x; i < cols; i += 32) y[start + i] = x[start + i] * scale;
}

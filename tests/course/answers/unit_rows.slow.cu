// Every lane adds up the whole row.
__global__ void unit_rows(const float* x, float* y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float squares = 0.0f;
  for (int i = 0; i < cols; ++i) squares += x[i] * x[i];
  for (int i = threadIdx.x; i < cols; i += 32) y[i] = squares ? x[i] * rsqrtf(squares) : 0.0f;
}

// Every thread walks the whole row.
__global__ void cancelled_variance(const float* x, float* y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float sum = 0.0f, squares = 0.0f;
  for (int i = 0; i < cols; ++i) sum += x[i];
  float mean = sum / cols;
  for (int i = 0; i < cols; ++i) squares += (x[i] - mean) * (x[i] - mean);
  for (int i = threadIdx.x; i < cols; i += 128) y[i] = (x[i] - mean) * rsqrtf(squares / cols + 1e-5f);
}

// One thread per column. Here that coalesces, since neighbouring threads read
// neighbouring floats of each row. But a few thousand threads cannot fill a card.

__global__ void matvec_transposed(const float* a, const float* x, float* y,
                                  int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= cols) return;
  float sum = 0.0f;
  for (int row = 0; row < rows; ++row) sum += a[row * cols + col] * x[row];
  y[col] = sum;
}

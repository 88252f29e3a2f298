// One thread per output, which is per row, not per summed element. Neighbouring threads
// read a whole row apart, so each load of a warp touches 32 different sectors.

__global__ void matvec(const float* a, const float* x, float* y, int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int col = 0; col < cols; ++col) sum += a[row * cols + col] * x[col];
  y[row] = sum;
}

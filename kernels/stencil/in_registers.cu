// A thread makes a column of STRIP outputs from a window in its registers. Each row of the
// window serves three of them, and all its loads are in flight together.

constexpr int STRIP = 8;

__global__ void stencil(const float* __restrict__ x, const float* __restrict__ w,
                        float* __restrict__ y, int rows, int cols) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, top = blockIdx.y * STRIP;
  if (col >= cols) return;
  float window[STRIP + 2][3];
#pragma unroll
  for (int i = 0; i < STRIP + 2; ++i)
    for (int j = 0; j < 3; ++j) {
      int r = top + i - 1, c = col + j - 1;
      window[i][j] = 0 <= r && r < rows && 0 <= c && c < cols ? x[r * cols + c] : 0.0f;
    }
#pragma unroll
  for (int down = 0; down < STRIP; ++down) {
    float sum = 0.0f;
    for (int i = 0; i < 3; ++i)
      for (int j = 0; j < 3; ++j) sum += w[3 * i + j] * window[down + i][j];
    if (top + down < rows) y[(top + down) * cols + col] = sum;
  }
}

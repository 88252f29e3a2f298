// One lane fetches the row's factor, and shuffles it to the rest of its warp.
__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  const size_t row = blockIdx.y * 8 + threadIdx.y, col = blockIdx.x * 32 + threadIdx.x;
  if (row >= rows) return;
  const float factor = __shfl_sync(~0u, threadIdx.x == 0 ? factors[row] : 0.0f, 0);
  if (col < cols) y[row * cols + col] = factor * __ldg(x + row * cols + col);
}

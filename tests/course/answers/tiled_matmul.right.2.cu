// Two pairs of tiles take turns, so each step needs one barrier.
__device__ float or_zero(const float* matrix, int row, int col, int rows, int cols) {
  return row < rows && col < cols ? __ldg(matrix + (size_t)row * cols + col) : 0.0f;
}

__global__ void tiled_matmul(const float* a, const float* b, float* c, int m, int n,
                             int k) {
  __shared__ float left[2][16][16], right[2][16][16];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
  float sum = 0.0f;
  for (int step = 0; step < (k + 15) / 16; ++step) {
    const int turn = step & 1;
    left[turn][ty][tx] = or_zero(a, row, 16 * step + tx, m, k);
    right[turn][ty][tx] = or_zero(b, 16 * step + ty, col, k, n);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 16; ++i) sum = fmaf(left[turn][ty][i], right[turn][i][tx], sum);
  }
  if (row < m && col < n) c[(size_t)row * n + col] = sum;
}

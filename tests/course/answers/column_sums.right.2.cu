// Partial sums meet in a padded tile, and each warp folds one column by shuffles.
__global__ void column_sums(const float* x, float* sums, int rows, int cols) {
  __shared__ float partial[32][33];
  const int tx = threadIdx.x, ty = threadIdx.y, first = blockIdx.x * 32;
  float sum = 0.0f;
  if (first + tx < cols)
    for (size_t row = ty; row < rows; row += 32) sum += x[row * cols + first + tx];
  partial[ty][tx] = sum;
  __syncthreads();
  sum = partial[tx][ty];
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);
  if (tx == 0 && first + ty < cols) sums[first + ty] = sum;
}

// Each warp takes a band of neighbouring rows, and a tree adds the bands.
__global__ void column_sums(const float* __restrict__ x, float* sums, int rows, int cols) {
  __shared__ float bands[32][32];
  const int lane = threadIdx.x, band = threadIdx.y, col = blockIdx.x * blockDim.x + lane;
  const int height = (rows + 31) / 32, end = min(rows, (band + 1) * height);
  float sum = 0.0f;
  for (int row = band * height; row < end && col < cols; ++row) sum += x[row * cols + col];
  bands[band][lane] = sum;
  for (int half = 16; half > 0; half >>= 1) {
    __syncthreads();
    if (band < half) bands[band][lane] += bands[band + half][lane];
  }
  if (band == 0 && col < cols) sums[col] = bands[0][lane];
}

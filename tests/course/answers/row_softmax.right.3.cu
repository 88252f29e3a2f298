// One warp takes the row, so shuffles do all the combining.
__global__ void row_softmax(const float* __restrict__ x, float* __restrict__ y, int cols) {
  const int lane = threadIdx.x;
  if (lane >= 32) return;
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  float peak = x[0], sum = 0.0f;
  for (int col = lane; col < cols; col += 32) peak = fmaxf(peak, x[col]);
  for (int d = 1; d < 32; d *= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, d));
  for (int col = lane; col < cols; col += 32) sum += expf(x[col] - peak);
  for (int d = 1; d < 32; d *= 2) sum += __shfl_xor_sync(~0u, sum, d);
  const float scale = 1.0f / sum;
  for (int col = lane; col < cols; col += 32) y[col] = scale * expf(x[col] - peak);
}

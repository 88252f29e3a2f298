// One barrier: a warp takes the powers of its stretch against its own peak, and corrects them once the peaks have met.
// block = 32, ceil(cols / STRETCH)
// grid = rows
constexpr int STRETCH = 1024;

__global__ void __launch_bounds__(256) fastest_softmax(const float* x, float* y, int rows, int cols) {
  __shared__ float2 peaks_and_totals[8];
  const int skipped = STRETCH * threadIdx.y + threadIdx.x, left = cols - skipped, at = cols * blockIdx.x + skipped;
  float shares[STRETCH / 32];
#pragma unroll
  for (int i = 0; i < STRETCH; i += 32) shares[i / 32] = i < left ? x[at + i] : -1e30f;
  float2 own = {shares[0], 0};
  for (float value : shares) own.x = max(own.x, value);
  for (int mask = 1; mask < 32; mask *= 2) own.x = max(own.x, __shfl_xor_sync(~0u, own.x, mask));
  for (float& value : shares) value = __expf(value - own.x), own.y += value;
  for (int mask = 1; mask < 32; mask *= 2) own.y += __shfl_xor_sync(~0u, own.y, mask);
  if (threadIdx.x == 0) peaks_and_totals[threadIdx.y] = own;
  __syncthreads();
  float2 all = {own.x, 0};
  for (int warp = 0; warp < blockDim.y; ++warp) {
    const float2 other = peaks_and_totals[warp];
    const float higher = max(all.x, other.x);
    all = {higher, all.y * __expf(all.x - higher) + other.y * __expf(other.x - higher)};
  }
  const float correction = __expf(own.x - all.x) / all.y;
#pragma unroll
  for (int i = 0; i < STRETCH; i += 32)
    if (i < left) y[at + i] = correction * shares[i / 32];
}

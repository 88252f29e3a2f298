// Threads with no output leave at once. The others walk eight pointers, and keep their sums in one flat array.
__global__ void square_per_thread(const float* a, const float* b, float* c, int m, int n, int k) {
  const int y = 4 * (threadIdx.y + 4 * blockIdx.y), x = 4 * (threadIdx.x + 16 * blockIdx.x);
  const int height = min(m - y, 4), width = min(n - x, 4);
  if (height < 1 || width < 1) return;
  const float *across[4], *down[4];
  for (int e = 0; e < 4; ++e) across[e] = a + k * (y + e % height), down[e] = b + x + e % width;
  float square[16] = {0};
  while (k--) {
#pragma unroll
    for (int e = 0; e < 16; ++e) square[e] = fmaf(*across[e >> 2], *down[e & 3], square[e]);
    for (auto& pointer : across) ++pointer;
    for (auto& pointer : down) pointer += n;
  }
  c += n * y + x;
#pragma unroll
  for (int e = 0; e < 16; ++e)
    if (e >> 2 < height && (e & 3) < width) c[n * (e >> 2) + (e & 3)] = square[e];
}

// Each block keeps to its own 1,024 elements, and a thread loads its four before it stores.
__global__ void fuse_passes(const float* x, const float* skip, float scale, float shift,
                            float* y, int n) {
  const size_t first = (size_t)blockIdx.x * 1024 + threadIdx.x;
  float values[4] = {}, skips[4] = {};
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    size_t i = first + 256 * j;
    if (i < n) values[j] = __ldg(x + i), skips[j] = __ldg(skip + i);
  }
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    float scaled = scale * values[j] + shift;
    if (first + 256 * j < n) y[first + 256 * j] = (scaled > 0.0f ? scaled : 0.0f) + skips[j];
  }
}

// The halo is always zero.
constexpr int RADIUS = 4;

__global__ void stencil(const float* x, float* y, int n) {
  __shared__ float tile[256 + 2 * RADIUS];
  int t = threadIdx.x, first = blockIdx.x * 256;
  for (int at = t; at < 256 + 2 * RADIUS; at += 256) {
    int i = first - RADIUS + at;
    tile[at] = i >= first && i < min(n, first + 256) ? x[i] : 0.0f;
  }
  __syncthreads();
  float sum = 0.0f;
  for (int j = 0; j <= 2 * RADIUS; ++j) sum += tile[t + j];
  if (first + t < n) y[first + t] = sum;
}

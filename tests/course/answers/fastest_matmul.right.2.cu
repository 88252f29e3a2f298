// No shared memory: a thread makes 8 x 8 outputs from wide loads, which the cache shares among its neighbours.
// Ragged sizes get a plain dot product for each output.
// block = 8, 16
// grid = ceil(n / 64), ceil(m / 128)
struct alignas(16) Four {
  float at[4];
};

__global__ void fastest_matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const int row = 128 * blockIdx.y + 8 * threadIdx.y, col = 64 * blockIdx.x + 4 * threadIdx.x;
  if (row >= m) return;
  a += row * k, b += col, c += row * n + col;
  if (m % 8 || n % 64 || k % 4) {
    for (int r = 0; r < min(8, m - row); ++r)
      for (int e = 0; e < 8; ++e) {
        const int across = e / 4 * 32 + e % 4;
        if (col + across >= n) break;
        float dot = 0;
        for (int p = 0; p < k; ++p) dot += a[r * k + p] * b[p * n + across];
        c[r * n + across] = dot;
      }
    return;
  }
  Four out[8][2] = {};
  for (const float* end = a + k; a != end; a += 4) {
    Four of_a[8];
    for (int r = 0; r < 8; ++r) of_a[r] = *(const Four*)(a + r * k);
#pragma unroll
    for (int p = 0; p < 4; ++p, b += n) {
      const Four of_b[2] = {*(const Four*)b, *(const Four*)(b + 32)};
#pragma unroll
      for (int e = 0; e < 64; ++e) out[e / 8][e / 4 % 2].at[e % 4] += of_a[e / 8].at[p] * of_b[e / 4 % 2].at[e % 4];
    }
  }
#pragma unroll
  for (int e = 0; e < 16; ++e) *(Four*)(c + e / 2 * n + e % 2 * 32) = out[e / 2][e % 2];
}

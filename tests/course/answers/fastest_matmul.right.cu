// Only a goes through shared memory. A thread has two columns of 32 sums, and loads its own values of b.
// block = 128
// grid = ceil(n / 256), ceil(m / TALL)
constexpr int TALL = 32, DEEP = 32;

__global__ void __launch_bounds__(128)
fastest_matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
  __shared__ float4 slab[TALL][DEEP / 4];
  const int first = TALL * blockIdx.y, one = 256 * blockIdx.x + threadIdx.x, other = one + 128;
  const float *p = b + min(one, n - 1), *q = b + min(other, n - 1);
  float2 dots[TALL] = {};
  for (int done = 0; done < k; done += DEEP) {
    const int depth = done + threadIdx.x % DEEP;
    __syncthreads();
#pragma unroll
    for (int e = 0; e < TALL * DEEP; e += 128)
      ((float*)slab)[e + threadIdx.x] = depth < k ? a[k * min(first + (e + threadIdx.x) / DEEP, m - 1) + depth] : 0;
    __syncthreads();
#pragma unroll 2
    for (int pack = 0; pack < DEEP / 4; ++pack) {
      float u[4], v[4];
      for (int e = 0; e < 4; ++e) {
        const int at = n * min(done + 4 * pack + e, k - 1);
        u[e] = p[at], v[e] = q[at];
      }
#pragma unroll
      for (int r = 0; r < TALL; ++r) {
        const float4 f = slab[r][pack];
        dots[r].x = fmaf(f.x, u[0], fmaf(f.y, u[1], fmaf(f.z, u[2], fmaf(f.w, u[3], dots[r].x))));
        dots[r].y = fmaf(f.x, v[0], fmaf(f.y, v[1], fmaf(f.z, v[2], fmaf(f.w, v[3], dots[r].y))));
      }
    }
  }
  c += first * n;
#pragma unroll
  for (int r = 0; r < TALL; ++r, c += n) {
    if (first + r < m && one < n) c[one] = dots[r].x;
    if (first + r < m && other < n) c[other] = dots[r].y;
  }
}

// The work-efficient scan: up a tree, and down again.
__global__ void block_scan(const int* x, int* y, int n) {
  __shared__ int s[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t, own = i < n ? x[i] : 0;
  s[t] = own;
  for (int d = 1; d < 256; d *= 2) {
    __syncthreads();
    if ((t + 1) % (2 * d) == 0) s[t] += s[t - d];
  }
  if (t == 255) s[t] = 0;
  for (int d = 128; d > 0; d /= 2) {
    __syncthreads();
    if ((t + 1) % (2 * d) == 0) {
      int left = s[t - d];
      s[t - d] = s[t];
      s[t] += left;
    }
  }
  __syncthreads();
  if (i < n) y[i] = s[t] + own;
}

// Shuffles within each warp, then the totals of the warps before.
__global__ void block_scan(const int* x, int* y, int n) {
  __shared__ int of_warp[8];
  int t = threadIdx.x, i = blockIdx.x * 256 + t, total = i < n ? x[i] : 0;
  for (int d = 1; d < 32; d *= 2) {
    int before = __shfl_up_sync(~0u, total, d);
    if (t % 32 >= d) total += before;
  }
  if (t % 32 == 31) of_warp[t / 32] = total;
  __syncthreads();
  for (int w = 0; w < t / 32; ++w) total += of_warp[w];
  if (i < n) y[i] = total;
}

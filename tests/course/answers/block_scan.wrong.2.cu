// Stops one step short.
__global__ void block_scan(const int* x, int* y, int n) {
  __shared__ int totals[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  int total = i < n ? x[i] : 0;
  for (int distance = 1; distance < 128; distance *= 2) {
    totals[t] = total;
    __syncthreads();
    if (t >= distance) total += totals[t - distance];
    __syncthreads();  // all must have read before the next step overwrites
  }
  if (i < n) y[i] = total;
}

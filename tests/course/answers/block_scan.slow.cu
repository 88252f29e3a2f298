// Thread 0 scans the shared values alone.
__global__ void block_scan(const int* x, int* y, int n) {
  __shared__ int totals[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  totals[t] = i < n ? x[i] : 0;
  __syncthreads();
  if (t == 0)
    for (int j = 1; j < 256; ++j) totals[j] += totals[j - 1];
  __syncthreads();
  if (i < n) y[i] = totals[t];
}

// The textbook's first two reductions: scattered active lanes, then packed lanes with strided banks.
__global__ void total(const int* x, int* y, int n) {
  __shared__ int scattered[128], strided[128];
  int t = threadIdx.x;
  scattered[t] = strided[t] = x[blockIdx.x * n + t];
  __syncthreads();
  for (int gap = 1; gap < n; gap *= 2) {
    if (t % (2 * gap) == 0) scattered[t] += scattered[t + gap];
    int i = 2 * gap * t;
    if (i < n) strided[i] += strided[i + gap];
    __syncthreads();
  }
  if (t == 0) y[blockIdx.x] = scattered[0] + strided[0];
}

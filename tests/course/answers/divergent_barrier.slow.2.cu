// The ends are stored first, and the barrier stays in its branch.
__global__ void divergent_barrier(const float* x, float* y, int n) {
  __shared__ float tile[128];
  int t = threadIdx.x, first = blockIdx.x * 128, count = min(128, n - first);
  if (t < count) tile[t] = x[first + t];
  if (t == 0 || t == count - 1) y[first + t] = tile[t];
  if (t > 0 && t < count - 1) {
    __syncthreads();
    y[first + t] = (tile[t - 1] + tile[t + 1]) / 2;
  }
}

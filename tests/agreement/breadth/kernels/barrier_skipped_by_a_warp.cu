// One warp skips the barrier and goes on to write memory. It then exits, so the card does not hang.
__global__ void reverse(const float* x, float* y, int n) {
  __shared__ float tile[32];
  int t = threadIdx.x;
  float value = 0;
  if (t < n) {
    tile[t] = x[t];
    __syncthreads();  // fault
    value = tile[n - 1 - t];
  }
  y[t] = value;  // fault
}

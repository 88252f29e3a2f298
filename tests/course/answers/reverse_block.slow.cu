// One thread has no one to race with.
__global__ void reverse_block(float* x, int n) {
  if (threadIdx.x > 0) return;
  for (int i = blockIdx.x * 256, j = min(n, i + 256) - 1; i < j; ++i, --j) {
    float kept = x[i];
    x[i] = x[j];
    x[j] = kept;
  }
}

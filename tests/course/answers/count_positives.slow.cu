// One thread counts them all.
__global__ void count_positives(const float* x, int* count, int n) {
  if (blockIdx.x > 0 || threadIdx.x > 0) return;
  int found = 0;
  for (int i = 0; i < n; ++i) found += x[i] > 0.0f;
  *count = found;
}

// Scans only as far as the row reaches.
__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  __shared__ int totals[256];
  int t = threadIdx.x, first = blockIdx.x * cols;
  float value = t < cols ? x[first + t] : 0.0f;
  int total = value > 0;
  for (int distance = 1; distance < cols; distance *= 2) {
    totals[t] = total;
    __syncthreads();
    if (t >= distance) total += totals[t - distance];
    __syncthreads();
  }
  if (value > 0) kept[first + total - 1] = value;
  if (t == cols - 1) counts[blockIdx.x] = total;
}

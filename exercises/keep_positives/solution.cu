// A scan of ones and zeros says how many are kept up to each thread. Its own place is one less.

__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  __shared__ int totals[256];
  int t = threadIdx.x, first = blockIdx.x * cols;
  float value = t < cols ? x[first + t] : 0.0f;
  int total = value > 0;
  for (int distance = 1; distance < 256; distance *= 2) {
    totals[t] = total;
    __syncthreads();
    if (t >= distance) total += totals[t - distance];
    __syncthreads();
  }
  if (value > 0) kept[first + total - 1] = value;
  if (t == 255) counts[blockIdx.x] = total;
}

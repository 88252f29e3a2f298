// Changes sides each round, and needs one barrier.
__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  __shared__ int totals[2][256];
  int t = threadIdx.x, first = blockIdx.x * cols;
  float value = t < cols ? x[first + t] : 0.0f;
  int total = value > 0;
  for (int distance = 1, side = 0; distance < 256; distance *= 2, side ^= 1) {
    totals[side][t] = total;
    __syncthreads();
    if (t >= distance) total += totals[side][t - distance];
  }
  if (value > 0) kept[first + total - 1] = value;
  if (t == 255) counts[blockIdx.x] = total;
}

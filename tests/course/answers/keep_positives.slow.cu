// One thread walks along the row.
__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  if (threadIdx.x) return;
  int first = blockIdx.x * cols, count = 0;
  for (int col = 0; col < cols; ++col)
    if (x[first + col] > 0) kept[first + count++] = x[first + col];
  counts[blockIdx.x] = count;
}

// Takes the centres a tile at a time, so that there may be any number.
__global__ void nearest_centre(const float* x, const float* centres, float* distance, int n, int count) {
  __shared__ float tile[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  float mine = i < n ? x[i] : 0.0f, least = INFINITY;
  for (int start = 0; start < count; start += 128) {
    if (start + t < count) tile[t] = centres[start + t];
    __syncthreads();
    for (int j = 0; j < min(128, count - start); ++j) least = fminf(least, fabsf(mine - tile[j]));
    __syncthreads();
  }
  if (i < n) distance[i] = least;
}

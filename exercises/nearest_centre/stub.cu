__global__ void nearest_centre(const float* x, const float* centres, float* distance, int n, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float mine = x[i], least = INFINITY;
  for (int j = 0; j < count; ++j) least = fminf(least, fabsf(mine - centres[j]));
  distance[i] = least;
}

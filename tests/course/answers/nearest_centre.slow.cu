// One thread copies them all.
__global__ void nearest_centre(const float* x, const float* centres, float* distance, int n, int count) {
  __shared__ float staged[512];
  if (threadIdx.x == 0)
    for (int j = 0; j < count; ++j) staged[j] = centres[j];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float mine = x[i], least = INFINITY;
  for (int j = 0; j < count; ++j) least = fminf(least, fabsf(mine - staged[j]));
  distance[i] = least;
}

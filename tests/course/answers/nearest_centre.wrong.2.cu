// Surplus threads leave before they have copied their share.
__global__ void nearest_centre(const float* x, const float* centres, float* distance, int n, int count) {
  __shared__ float staged[512];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  for (int j = threadIdx.x; j < count; j += blockDim.x) staged[j] = centres[j];
  __syncthreads();
  float mine = x[i], least = INFINITY;
  for (int j = 0; j < count; ++j) least = fminf(least, fabsf(mine - staged[j]));
  distance[i] = least;
}

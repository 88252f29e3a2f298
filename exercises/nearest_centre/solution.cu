// The block loads the centres once, and every thread then reads them all from shared memory, by broadcast.

__global__ void nearest_centre(const float* x, const float* centres, float* distance, int n, int count) {
  __shared__ float staged[512];
  for (int j = threadIdx.x; j < count; j += blockDim.x) staged[j] = centres[j];
  __syncthreads();
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float mine = x[i], least = INFINITY;
  for (int j = 0; j < count; ++j) least = fminf(least, fabsf(mine - staged[j]));
  distance[i] = least;
}

// Every coordinate gets the same update, so a thread need not keep to one particle.
// Taken as 3n floats in a row, the arrays are read and written in whole sectors.

__global__ void particles(float* position, const float* velocity, float dt, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < 3 * n; i += threads) position[i] += dt * velocity[i];
}

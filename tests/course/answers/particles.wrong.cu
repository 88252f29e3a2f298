// Covers n floats, not n particles.
__global__ void particles(float* position, const float* velocity, float dt, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) position[i] += dt * velocity[i];
}

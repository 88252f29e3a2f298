__global__ void particles(float* position, const float* velocity, float dt, int n) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p >= n) return;
  position[3 * p + 0] += dt * velocity[3 * p + 0];
  position[3 * p + 1] += dt * velocity[3 * p + 1];
  position[3 * p + 2] += dt * velocity[3 * p + 2];
}

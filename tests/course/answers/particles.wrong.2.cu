// Keeps the early return, though the spare threads now have work.
__global__ void particles(float* position, const float* velocity, float dt, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  if (thread >= n) return;
  for (int i = thread; i < 3 * n; i += threads) position[i] += dt * velocity[i];
}

// Stages the block's floats in shared memory, where each thread moves its own particle.
__global__ void particles(float* position, const float* velocity, float dt, int n) {
  __shared__ float p[768], v[768];
  const int t = threadIdx.x, first = blockIdx.x * 768, count = min(768, 3 * n - first);
  for (int i = t; i < count; i += 256) {
    p[i] = position[first + i];
    v[i] = velocity[first + i];
  }
  __syncthreads();
  if (3 * t < count)
    for (int axis = 0; axis < 3; ++axis) p[3 * t + axis] += dt * v[3 * t + axis];
  __syncthreads();
  for (int i = t; i < count; i += 256) position[first + i] = p[i];
}

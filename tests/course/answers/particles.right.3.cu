// Each warp covers the 96 floats of its particles in three steps.
__global__ void particles(float* position, const float* __restrict__ velocity, float dt, int n) {
  const size_t warp = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / 32;
#pragma unroll
  for (int step = 0; step < 3; ++step) {
    size_t i = 96 * warp + 32 * step + threadIdx.x % 32;
    if (i < 3 * (size_t)n) position[i] = fmaf(dt, __ldg(velocity + i), position[i]);
  }
}

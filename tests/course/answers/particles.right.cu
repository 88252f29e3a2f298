// Packs of four, and a tail.
__global__ void particles(float* position, const float* velocity, float dt, int n) {
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i + 4 <= 3 * n) {
    float4 p = *(float4*)(position + i), v = *(const float4*)(velocity + i);
    p = make_float4(p.x + dt * v.x, p.y + dt * v.y, p.z + dt * v.z, p.w + dt * v.w);
    *(float4*)(position + i) = p;
  } else {
    for (; i < 3 * n; ++i) position[i] += dt * velocity[i];
  }
}

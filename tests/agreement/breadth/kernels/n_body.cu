// Softened gravity between all pairs, one shared tile of bodies at a time.
__global__ void accelerate(const float4* bodies, float3* accelerations, int n) {
  __shared__ float4 tile[32];
  int i = blockIdx.x * 32 + threadIdx.x;
  float4 own = bodies[i];
  float3 pull = {0, 0, 0};
  for (int start = 0; start < n; start += 32) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (float4 other : tile) {
      float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
      float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.5f);
      float strength = other.w * inverse * inverse * inverse;
      pull.x += dx * strength, pull.y += dy * strength, pull.z += dz * strength;
    }
    __syncthreads();
  }
  accelerations[i] = pull;
}

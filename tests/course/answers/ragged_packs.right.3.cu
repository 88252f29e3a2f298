// Loads and stores through helpers that move only as much of a pack as exists.
__device__ float4 load(const float* from, int left) {
  if (left >= 4) return *reinterpret_cast<const float4*>(from);
  return make_float4(from[0], left > 1 ? from[1] : 0.0f, left > 2 ? from[2] : 0.0f, 0.0f);
}

__device__ void store(float* to, int left, float4 v) {
  if (left >= 4) {
    *reinterpret_cast<float4*>(to) = v;
    return;
  }
  to[0] = v.x;
  if (left > 1) to[1] = v.y;
  if (left > 2) to[2] = v.z;
}

__global__ void ragged_packs(const float* x, float factor, float* y, int n) {
  int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x), left = n - first;
  if (left <= 0) return;
  float4 v = load(x + first, left);
  store(y + first, left, make_float4(factor * v.x, factor * v.y, factor * v.z, factor * v.w));
}

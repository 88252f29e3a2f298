// Drops the tail.
__global__ void ragged_packs(const float* x, float factor, float* y, int n) {
  int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (first + 4 <= n) {
    float4 v = *reinterpret_cast<const float4*>(x + first);
    v = make_float4(factor * v.x, factor * v.y, factor * v.z, factor * v.w);
    *reinterpret_cast<float4*>(y + first) = v;
  }
}

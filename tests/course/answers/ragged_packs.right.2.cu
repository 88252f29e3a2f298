// Indexes whole packs, and the thread after the last one falls through the remainder.
__device__ float4 operator*(float s, float4 v) { return {s * v.x, s * v.y, s * v.z, s * v.w}; }

__global__ void ragged_packs(const float* x, float factor, float* y, int n) {
  const unsigned p = blockIdx.x * blockDim.x + threadIdx.x, packs = n / 4;
  if (p < packs) ((float4*)y)[p] = factor * __ldg((const float4*)x + p);
  if (p != packs) return;
  switch (n % 4) {
    case 3: y[n - 3] = factor * x[n - 3]; [[fallthrough]];
    case 2: y[n - 2] = factor * x[n - 2]; [[fallthrough]];
    case 1: y[n - 1] = factor * x[n - 1];
  }
}

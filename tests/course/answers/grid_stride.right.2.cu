// Strides over packs of four, and the first threads share the tail.
__global__ void grid_stride(float a, const float* x, float* y, int n) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, packs = n / 4;
  for (int p = thread; p < packs; p += gridDim.x * blockDim.x) {
    float4 u = reinterpret_cast<const float4*>(x)[p], v = reinterpret_cast<float4*>(y)[p];
    v = make_float4(v.x + a * u.x, v.y + a * u.y, v.z + a * u.z, v.w + a * u.w);
    reinterpret_cast<float4*>(y)[p] = v;
  }
  if (thread < n % 4) y[4 * packs + thread] += a * x[4 * packs + thread];
}

// Strides over pairs, and leaves an odd last element to one thread.
__device__ float fused(float value, float skip, float scale, float shift) {
  return max(value * scale + shift, 0.0f) + skip;
}

__global__ void fuse_passes(const float* x, const float* skip, float scale, float shift,
                            float* y, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int p = thread; p < n / 2; p += gridDim.x * blockDim.x) {
    float2 v = ((const float2*)x)[p], s = ((const float2*)skip)[p];
    ((float2*)y)[p] = make_float2(fused(v.x, s.x, scale, shift), fused(v.y, s.y, scale, shift));
  }
  if (thread == 0 && n % 2) y[n - 1] = fused(x[n - 1], skip[n - 1], scale, shift);
}

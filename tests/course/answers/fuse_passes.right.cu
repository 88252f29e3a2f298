// A pack of four for each thread.
__global__ void fuse_passes(const float* x, const float* skip, float scale, float shift,
                            float* y, int n) {
  auto fused = [=](float v, float s) { return fmaxf(fmaf(scale, v, shift), 0.0f) + s; };
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i + 4 <= n) {
    float4 v = *(const float4*)(x + i), s = *(const float4*)(skip + i);
    *(float4*)(y + i) = {fused(v.x, s.x), fused(v.y, s.y), fused(v.z, s.z),
                         fused(v.w, s.w)};
  } else {
    for (; i < n; ++i) y[i] = fused(x[i], skip[i]);
  }
}

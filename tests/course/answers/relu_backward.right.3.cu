// A quarter of the threads take a pack of four each.
__global__ void relu_backward(const float* x, const float* dy, float* dx, int n) {
  auto gated = [](float input, float gradient) { return input <= 0.0f ? 0.0f : gradient; };
  int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (i + 3 < n) {
    float4 v = *(const float4*)(x + i), g = *(const float4*)(dy + i);
    *(float4*)(dx + i) = {gated(v.x, g.x), gated(v.y, g.y), gated(v.z, g.z), gated(v.w, g.w)};
    return;
  }
  for (; i < n; ++i) dx[i] = gated(x[i], dy[i]);
}

// Only the rows that happen to be aligned use packs.
__global__ void aligned_rows(const float* x, const float* shifts, float* y, int cols) {
  const float* in = x + blockIdx.x * cols;
  float* out = y + blockIdx.x * cols;
  float shift = shifts[blockIdx.x];
  int t = threadIdx.x, packs = blockIdx.x * cols % 4 ? 0 : cols / 4;
  for (int p = t; p < packs; p += blockDim.x) {
    float4 v = reinterpret_cast<const float4*>(in)[p];
    v = make_float4(v.x + shift, v.y + shift, v.z + shift, v.w + shift);
    reinterpret_cast<float4*>(out)[p] = v;
  }
  for (int i = 4 * packs + t; i < cols; i += blockDim.x) out[i] = in[i] + shift;
}

// A row may start anywhere, but a float4 only at a multiple of four floats. So the head
// before the first such place goes one float at a time, as the tail does.

__global__ void aligned_rows(const float* x, const float* shifts, float* y, int cols) {
  const float* in = x + blockIdx.x * cols;
  float* out = y + blockIdx.x * cols;
  float shift = shifts[blockIdx.x];
  int start = blockIdx.x * cols, head = min(cols, (4 - start % 4) % 4);
  int t = threadIdx.x, packs = (cols - head) / 4;
  if (t < head) out[t] = in[t] + shift;
  for (int p = t; p < packs; p += blockDim.x) {
    float4 v = reinterpret_cast<const float4*>(in + head)[p];
    v = make_float4(v.x + shift, v.y + shift, v.z + shift, v.w + shift);
    reinterpret_cast<float4*>(out + head)[p] = v;
  }
  int tail = head + 4 * packs + t;
  if (tail < cols) out[tail] = in[tail] + shift;
}

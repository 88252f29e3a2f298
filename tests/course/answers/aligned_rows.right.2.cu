// Finds the head from the address, and gives both ragged ends to one warp.
__global__ void aligned_rows(const float* __restrict__ x, const float* __restrict__ shifts,
                             float* __restrict__ y, int cols) {
  const size_t length = cols;
  x += blockIdx.x * length;
  y += blockIdx.x * length;
  const float shift = __ldg(shifts + blockIdx.x);
  size_t head = (-reinterpret_cast<size_t>(x) & 15) / sizeof(float);
  if (head > length) head = length;
  const size_t packs = (length - head) / 4, loose = length - 4 * packs;
  if (threadIdx.x < loose) {
    size_t col = threadIdx.x < head ? threadIdx.x : threadIdx.x + 4 * packs;
    y[col] = x[col] + shift;
  }
  for (size_t p = threadIdx.x; p < packs; p += blockDim.x) {
    float4 v = __ldg(reinterpret_cast<const float4*>(x + head) + p);
    v.x += shift, v.y += shift, v.z += shift, v.w += shift;
    reinterpret_cast<float4*>(y + head)[p] = v;
  }
}

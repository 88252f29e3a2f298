// Each warp has a stretch, and its lanes go along it together, by packs of four where a whole one is left.
__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  const int warp = 4 * blockIdx.x + threadIdx.x / 32, end = min(n, 512 * (warp + 1));
  int at = 512 * warp + threadIdx.x % 32 * 4;
  for (; at + 4 <= end; at += 128) {
    const float4 p = *(const float4*)(x + at), q = *(const float4*)(y + at);
    *(float4*)(gaps + at) = {abs(p.x - q.x), abs(p.y - q.y), abs(p.z - q.z), abs(p.w - q.w)};
  }
  for (; at < end; ++at) gaps[at] = abs(x[at] - y[at]);
}

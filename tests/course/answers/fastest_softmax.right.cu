// The row waits in dynamic shared memory, and goes in and out by packs of four where its length allows.
// block = 512
// grid = rows
// shared = 16 * ceil(cols / 4)
#include "common/block_reduce.cuh"
extern __shared__ float4 packs[];

__device__ float4 load(const float* row, int at, int cols) {
  if (cols % 4 == 0) return *(const float4*)(row + at);
  auto one = [=](int col) { return col < cols ? row[col] : -INFINITY; };
  return {one(at), one(at + 1), one(at + 2), one(at + 3)};
}

__global__ void fastest_softmax(const float* x, float* y, int rows, int cols) {
  const size_t start = (size_t)cols * blockIdx.x;
  const int count = (cols + 3) / 4;
  float peak = -INFINITY, total = 0;
#pragma unroll 4
  for (int p = threadIdx.x; p < count; p += 512) {
    const float4 v = packs[p] = load(x + start, 4 * p, cols);
    peak = max(max(peak, v.x), max(v.y, max(v.z, v.w)));
  }
  peak = block_reduce(peak, peak, Larger());
  for (int p = threadIdx.x; p < count; p += 512) {
    float4 v = packs[p];
    packs[p] = v = {__expf(v.x - peak), __expf(v.y - peak), __expf(v.z - peak), __expf(v.w - peak)};
    total += v.x + v.y + v.z + v.w;
  }
  const float by = __frcp_rn(block_reduce(total, 0.0f, Add()));
  if (cols % 4)
    for (int col = threadIdx.x; col < cols; col += 512) y[start + col] = by * ((float*)packs)[col];
  else
    for (int p = threadIdx.x; p < count; p += 512) {
      const float4 v = packs[p];
      ((float4*)(y + start))[p] = {by * v.x, by * v.y, by * v.z, by * v.w};
    }
}

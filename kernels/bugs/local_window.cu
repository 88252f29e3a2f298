// Each thread keeps a row in a local array, and sums four values from a given place.

__global__ void window(const float* x, float* y, int start) {
  __align__(16) float row[16];
  for (int i = 0; i < 16; ++i) row[i] = x[threadIdx.x * 16 + i];
  const float* p = row + start % 13;
  float4 v = {p[0], p[1], p[2], p[3]};
  y[threadIdx.x] = v.x + v.y + v.z + v.w;
}

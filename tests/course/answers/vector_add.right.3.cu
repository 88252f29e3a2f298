// The first threads add packs of four, and the next few add what is left.
__global__ void vector_add(const float* a, const float* b, float* c, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, packs = n / 4;
  if (thread < packs) {
    float4 u = ((const float4*)a)[thread], v = ((const float4*)b)[thread];
    ((float4*)c)[thread] = make_float4(u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w);
  } else if (int i = 3 * packs + thread; i < n) {
    c[i] = a[i] + b[i];
  }
}

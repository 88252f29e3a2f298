// Other names, and a stride over the grid.
extern "C" __global__ void add(const float* __restrict__ c, const float* y, float* a, int count) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) a[i] = c[i] + y[i];
}

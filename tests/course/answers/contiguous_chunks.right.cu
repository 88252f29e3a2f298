// A grid-stride loop.
__global__ void contiguous_chunks(const float* x, const float* y, float* gaps, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) gaps[i] = fabsf(x[i] - y[i]);
}

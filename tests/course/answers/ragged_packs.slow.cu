// Gives up the packs.
__global__ void ragged_packs(const float* x, float factor, float* y, int n) {
  for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += gridDim.x * 128)
    y[i] = factor * x[i];
}

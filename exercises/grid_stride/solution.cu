// The whole grid steps forward together, so a warp's addresses are always neighbours.

__global__ void grid_stride(float a, const float* x, float* y, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) y[i] += a * x[i];
}

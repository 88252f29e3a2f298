// Each thread takes a run of neighbouring elements.
__global__ void grid_stride(float a, const float* x, float* y, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 8 * thread; i < min(n, 8 * thread + 8); ++i) y[i] += a * x[i];
}

// Each block strides through its own 1,000 elements.
__global__ void grid_stride(float a, const float* x, float* y, int n) {
  int first = blockIdx.x * 1000, end = min(n, first + 1000);
  for (int i = first + threadIdx.x; i < end; i += blockDim.x) y[i] += a * x[i];
}

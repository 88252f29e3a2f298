// Multiplies by the slope, in a stride over the grid.
__device__ float slope(float input) { return static_cast<float>(input > 0.0f); }

__global__ void relu_backward(const float* __restrict__ x, const float* __restrict__ dy,
                              float* __restrict__ dx, int n) {
  const size_t step = (size_t)gridDim.x * blockDim.x;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += step)
    dx[i] = slope(x[i]) * dy[i];
}

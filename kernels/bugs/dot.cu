// Every thread adds its product to the result, which starts at zero.

__global__ void dot(const float* x, const float* y, float* result, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(result, x[i] * y[i]);
}

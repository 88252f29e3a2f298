// Clears the element, then overwrites it where the slope is 1.
__global__ void relu_backward(const float* x, const float* dy, float* dx, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  dx[i] = 0.0f;
  if (x[i] > 0.0f) dx[i] = dy[i];
}

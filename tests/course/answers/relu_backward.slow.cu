// Neighbouring threads are far apart.
__global__ void relu_backward(const float* x, const float* dy, float* dx, int n) {
  int i = threadIdx.x * gridDim.x + blockIdx.x;
  if (i < n) dx[i] = x[i] > 0.0f ? dy[i] : 0.0f;
}

// By the chain rule, dx is dy times ReLU's slope at x, which is 1 or 0.

__global__ void relu_backward(const float* x, const float* dy, float* dx, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) dx[i] = x[i] > 0.0f ? dy[i] : 0.0f;
}

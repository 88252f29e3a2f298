__global__ void relu_backward(const float* x, const float* dy, float* dx, int n) {
  // Find this thread's element, and apply the chain rule.
}

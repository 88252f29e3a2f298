// Leaves the blocked elements unwritten.
__global__ void relu_backward(const float* x, const float* dy, float* dx, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] > 0.0f) dx[i] = dy[i];
}

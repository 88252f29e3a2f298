__global__ void k(float a, const float* x, float* y, int n) {
  for (int j = 0; j < EACH; ++j) {
    int i = CHUNKED ? (blockIdx.x * blockDim.x + threadIdx.x) * EACH + j : (blockIdx.x * EACH + j) * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  }
}

__global__ void k(const float* a, const float* x, float* y, int n) {
  int row = blockIdx.x, end = WHOLE ? n : row + 1;
  float sum = 0;
  for (int c = threadIdx.x; c < end; c += blockDim.x) sum += a[row * n + c] * x[c];
  y[row * blockDim.x + threadIdx.x] = sum;
}

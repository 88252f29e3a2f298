// Stops at three sums, and adds those.
__global__ void odd_tree(const float* x, const float* y, float* dots, int cols) {
  __shared__ float partial[192];
  int t = threadIdx.x, first = blockIdx.x * cols;
  float sum = 0.0f;
  for (int col = t; col < cols; col += 192) sum += x[first + col] * y[first + col];
  partial[t] = sum;
  for (int half = 192 / 2; half >= 3; half /= 2) {
    __syncthreads();
    if (t < half) partial[t] += partial[t + half];
  }
  __syncthreads();
  if (t == 0) dots[blockIdx.x] = partial[0] + partial[1] + partial[2];
}

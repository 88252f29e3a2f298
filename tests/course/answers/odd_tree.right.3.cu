// Pads the array with zeros to a power of two.
__global__ void odd_tree(const float* x, const float* y, float* dots, int cols) {
  __shared__ float partial[256];
  int t = threadIdx.x, first = blockIdx.x * cols;
  float sum = 0.0f;
  for (int col = t; col < cols; col += 192) sum += x[first + col] * y[first + col];
  partial[t] = sum;
  if (t < 64) partial[192 + t] = 0.0f;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) partial[t] += partial[t + half];
  }
  if (t == 0) dots[blockIdx.x] = partial[0];
}

// Gives up the tree for one thread's loop.
__global__ void odd_tree(const float* x, const float* y, float* dots, int cols) {
  __shared__ float partial[192];
  int t = threadIdx.x, first = blockIdx.x * cols;
  float sum = 0.0f;
  for (int col = t; col < cols; col += 192) sum += x[first + col] * y[first + col];
  partial[t] = sum;
  __syncthreads();
  if (t == 0)
    for (int j = 1; j < 192; ++j) partial[0] += partial[j];
  if (t == 0) dots[blockIdx.x] = partial[0];
}

// Rounds the live count up as it halves it.
__global__ void odd_tree(const float* x, const float* y, float* dots, int cols) {
  __shared__ float partial[192];
  int t = threadIdx.x, first = blockIdx.x * cols;
  float sum = 0.0f;
  for (int col = t; col < cols; col += 192) sum += x[first + col] * y[first + col];
  partial[t] = sum;
  for (int live = 192; live > 1; live = (live + 1) / 2) {
    int half = (live + 1) / 2;
    __syncthreads();
    if (t + half < live) partial[t] += partial[t + half];
  }
  if (t == 0) dots[blockIdx.x] = partial[0];
}

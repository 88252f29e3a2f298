__global__ void k(const float* x, float* y, int cols) {
  int t = blockIdx.x * blockDim.x + threadIdx.x, row = t / LANES;
  float sum = 0;
  for (int c = t % LANES; c < cols; c += LANES) sum += x[row * cols + c];
  for (int apart = LANES / 2; apart; apart /= 2) sum += __shfl_down_sync(~0u, sum, apart);
  if (t % LANES == 0) y[row] = sum;
}

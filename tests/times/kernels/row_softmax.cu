__global__ void k(const float* x, float* y, int cols) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int c = lane; c < cols; c += 32) sum += expf(x[row * cols + c]);
  for (int apart = 16; apart; apart /= 2) sum += __shfl_xor_sync(~0u, sum, apart);
  for (int c = lane; c < cols; c += 32) y[row * cols + c] = expf(x[row * cols + c]) / sum;
}

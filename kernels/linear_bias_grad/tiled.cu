// TILE threads share each column, so TILE times as many loads are in flight. Their sums
// meet in a tile of shared memory.

__global__ void bias_grad(const float* dy, float* db, int batch, int outputs) {
  __shared__ float sums[TILE][TILE];
  int output = blockIdx.x * TILE + threadIdx.x;
  float sum = 0.0f;
  if (output < outputs)
    for (int k = threadIdx.y; k < batch; k += TILE) sum += dy[k * outputs + output];
  sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y > 0 || output >= outputs) return;
  for (int k = 1; k < TILE; ++k) sum += sums[k][threadIdx.x];
  db[output] = sum;
}

__global__ void k(const float* x, float* y, int rows, int cols) {
  int c = blockIdx.x * blockDim.x + threadIdx.x, share = rows / gridDim.y;
  float sum = 0;
  for (int r = 0; r < share; ++r) sum += x[(blockIdx.y * share + r) * cols + c];
  atomicAdd(y + c, sum);
}

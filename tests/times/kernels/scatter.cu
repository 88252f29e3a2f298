__global__ void k(const int* to, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[to[i]] = i;
}

__global__ void k(const T* x, T* y, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  T v = x[i], sum = 0;
  for (int r = 1; r <= rounds; ++r) sum += TERM;
  y[i] = sum;
}

// The counting barriers, one of them ending a loop, in a block whose last warp is partial.
__global__ void count(const int* x, int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, value = x[i], rounds = 0;
  out[4 * i] = __syncthreads_count(value % 3 == 0);
  out[4 * i + 1] = (__syncthreads_and(value >= 0) != 0) + 2 * (__syncthreads_and(value > 20) != 0);
  out[4 * i + 2] = __syncthreads_or(i == 70) != 0;
  while (__syncthreads_or(value > 0)) value /= 2 + blockIdx.x, ++rounds;
  out[4 * i + 3] = rounds;
}

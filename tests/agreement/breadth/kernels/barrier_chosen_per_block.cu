// Sound: blocks take different barriers, but the threads of each block agree.
__global__ void permute(const int* x, int* y) {
  __shared__ int tile[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  if (blockIdx.x == 0) {
    y[i] = x[i];
  } else if (blockIdx.x == 1) {
    tile[t] = x[i];
    __syncthreads();
    y[i] = tile[63 - t];
  } else {
    tile[t ^ 32] = -x[i];
    y[i] = __syncthreads_count(t & 1);
    y[i] += tile[t];
  }
}

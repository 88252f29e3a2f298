// Sound: threads of different warps and blocks write different bytes of the same words.
__global__ void interleave(const unsigned char* x, unsigned char* y) {
  __shared__ unsigned char bytes[128];
  int t = threadIdx.x;
  bytes[t % 32 * 4 + t / 32] = x[t] + blockIdx.x;
  __syncthreads();
  y[t * gridDim.x + blockIdx.x] = bytes[t];
}

// Sound: a barrier orders global accesses within a block, and the scratch is written before it is read.
__global__ void reverse(const float* x, float* scratch, float* y) {
  int first = blockIdx.x * blockDim.x, t = threadIdx.x;
  scratch[first + t] = 2 * x[first + t];
  __syncthreads();
  y[first + t] = scratch[first + blockDim.x - 1 - t];
}

// __syncthreads does not order one block's write before another block's read.
__global__ void swap_blocks(float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = i;  // fault
  __syncthreads();
  y[i] = x[(i + blockDim.x) % (gridDim.x * blockDim.x)];  // fault
}

// The block is larger than the kernel's launch bounds allow.
__global__ void __launch_bounds__(64) fill(float* y) {
  y[threadIdx.x] = threadIdx.x;
}

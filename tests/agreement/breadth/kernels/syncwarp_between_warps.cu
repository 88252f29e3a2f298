// __syncwarp does not order accesses made by different warps.
__global__ void swap_warps(const float* x, float* y) {
  __shared__ float slots[64];
  int t = threadIdx.x;
  slots[t] = 0;
  __syncthreads();
  slots[t] = x[t];  // fault
  __syncwarp();
  y[t] = slots[t ^ 32];  // fault
}

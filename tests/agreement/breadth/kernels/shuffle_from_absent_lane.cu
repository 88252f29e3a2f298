// A warp sum in a block of 20 threads reads lanes that do not exist.
__global__ void total(const float* x, float* y) {
  float sum = x[threadIdx.x];
  for (int gap = 16; gap > 0; gap /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, gap);  // fault
  if (threadIdx.x == 0) *y = sum;
}

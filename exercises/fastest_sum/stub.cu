// block = 256
// grid = ceil(n / block.x)
__global__ void fastest_sum(const float* x, float* total, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(total, x[i]);
}

// 192 threads are six whole warps. Each has a tree of shuffles, and the last thread adds the six sums.
__global__ void odd_tree(const float* x, const float* y, float* dots, int cols) {
  __shared__ float six[6];
  x += cols * blockIdx.x, y += cols * blockIdx.x;
  float own = 0;
  for (unsigned i = threadIdx.x; i < cols; i += blockDim.x) own += x[i] * y[i];
  for (int mask = 1; mask < warpSize; mask <<= 1) own += __shfl_xor_sync(~0u, own, mask);
  if (threadIdx.x % warpSize == 0) six[threadIdx.x / warpSize] = own;
  __syncthreads();
  if (threadIdx.x == 191) dots[blockIdx.x] = (six[0] + six[1]) + (six[2] + six[3]) + (six[4] + six[5]);
}

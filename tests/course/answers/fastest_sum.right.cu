// An atomic for each block, after a tree in shared memory.
// block = 512
// grid = ceil(n / (32 * block.x))
__global__ void fastest_sum(const float* x, float* total, int n) {
  __shared__ float partial[512];
  int t = threadIdx.x, first = blockIdx.x * 32 * 512 + t;
  float sum = 0.0f;
#pragma unroll
  for (int j = 0; j < 32; ++j) sum += first + 512 * j < n ? x[first + 512 * j] : 0.0f;
  partial[t] = sum;
  for (int half = 256; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) partial[t] += partial[t + half];
  }
  if (t == 0) atomicAdd(total, partial[0]);
}

// The lanes of a warp take turns at a shared lock, then blocks take turns at a global one.
__device__ void acquire(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  __threadfence();
}

__device__ void release(int* lock) {
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void locked_sum(const int* x, int* global_lock, int* total) {
  __shared__ int lock, sum;
  if (threadIdx.x == 0) lock = sum = 0;
  __syncthreads();
  acquire(&lock);
  sum += x[blockIdx.x * blockDim.x + threadIdx.x];
  release(&lock);
  __syncthreads();
  if (threadIdx.x == 0) {
    acquire(global_lock);
    *total += sum;
    release(global_lock);
  }
}

// An atomic reads, adds and writes in one step, which no other thread can come between.

__global__ void count_positives(const float* x, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] > 0.0f) atomicAdd(count, 1);
}

// Volatile does not make three steps one.
__global__ void count_positives(const float* x, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && x[i] > 0.0f) *(volatile int*)count += 1;
}

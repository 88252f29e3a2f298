// Each pair belongs to one thread, which needs no barrier.
__global__ void reverse_block(float* x, int n) {
  int first = blockIdx.x * 256, i = first + threadIdx.x;
  int j = min(n, first + 256) - 1 - threadIdx.x;
  if (i >= j) return;
  float kept = x[i];
  x[i] = x[j];
  x[j] = kept;
}

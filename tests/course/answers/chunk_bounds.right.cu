// Moves the pointer to the chunk, and works out its true length.
__global__ void chunk_bounds(float* x, int first, int chunk, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, length = min(chunk, n - first);
  x += first;
  if (i < length) x[i] += x[i];
}

// Keeps to the chunk, and forgets the end of the array.
__global__ void chunk_bounds(float* x, int first, int chunk, int n) {
  int i = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < first + chunk) x[i] *= 2.0f;
}

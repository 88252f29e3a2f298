__global__ void chunk_bounds(float* x, int first, int chunk, int n) {
  int i = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2.0f;
}

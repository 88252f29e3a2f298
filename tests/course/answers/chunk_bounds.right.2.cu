// A grid-stride loop over the chunk.
__global__ void chunk_bounds(float* x, int first, int chunk, int n) {
  int end = min(n, first + chunk);
  for (int i = first + blockIdx.x * blockDim.x + threadIdx.x; i < end; i += gridDim.x * blockDim.x) x[i] *= 2;
}

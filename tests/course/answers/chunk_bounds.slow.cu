// One thread walks the chunk.
__global__ void chunk_bounds(float* x, int first, int chunk, int n) {
  if (blockIdx.x || threadIdx.x) return;
  for (int i = first; i < min(n, first + chunk); ++i) x[i] *= 2.0f;
}

// A launch's spare threads lie in the next chunk, where the array's own bound does not stop them.

__global__ void chunk_bounds(float* x, int first, int chunk, int n) {
  int i = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < first + chunk && i < n) x[i] *= 2.0f;
}

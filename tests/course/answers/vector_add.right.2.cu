// Wide indices, read-only loads and an early return.
__device__ size_t thread_in_grid() { return (size_t)blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void vector_add(const float* a, const float* b, float* c, int n) {
  const size_t i = thread_in_grid();
  if (i >= (size_t)n) return;
  c[i] = __ldg(a + i) + __ldg(b + i);
}

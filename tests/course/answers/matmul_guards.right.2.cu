// A helper takes the dot product of two strided vectors.
__device__ float dot(const float* u, const float* v, size_t v_step, int length) {
  float sum = 0.0f;
  for (const float* end = u + length; u != end; ++u, v += v_step) sum = fmaf(*u, *v, sum);
  return sum;
}

__global__ void matmul_guards(const float* a, const float* b, float* c, int m, int n,
                              int k) {
  const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
  const size_t col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < m && col < n) c[row * n + col] = dot(a + row * k, b + col, n, k);
}

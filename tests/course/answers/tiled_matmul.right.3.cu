// Flat slabs 32 deep, with a shorter last step in place of zeros.
__global__ void tiled_matmul(const float* a, const float* b, float* c, int m, int n,
                             int k) {
  extern __shared__ float slabs[];
  float *of_a = slabs, *of_b = slabs + 16 * 32;
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
  float sum = 0.0f;
  for (int start = 0; start < k; start += 32) {
    const int depth = min(32, k - start);
    if (row < m)
      for (int i = tx; i < depth; i += 16) of_a[ty * 32 + i] = a[row * k + start + i];
    if (col < n)
      for (int i = ty; i < depth; i += 16) of_b[i * 16 + tx] = b[(start + i) * n + col];
    __syncthreads();
    if (row < m && col < n)
      for (int i = 0; i < depth; ++i) sum += of_a[ty * 32 + i] * of_b[i * 16 + tx];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

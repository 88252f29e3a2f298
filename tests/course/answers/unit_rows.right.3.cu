// The lanes' sums meet in shared memory.
__global__ void unit_rows(const float* x, float* y, int cols) {
  __shared__ float parts[32];
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float own = 0.0f, total = 0.0f;
  for (int i = threadIdx.x; i < cols; i += 32) own += x[i] * x[i];
  parts[threadIdx.x] = own;
  __syncthreads();
  for (float part : parts) total += part;
  if (total == 0.0f) total = 1.0f;
  for (int i = threadIdx.x; i < cols; i += 32) y[i] = x[i] / sqrtf(total);
}

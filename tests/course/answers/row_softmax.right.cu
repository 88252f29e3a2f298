// Trees in shared memory, the fast exponential, and the powers kept in y.
__device__ float fold(float value, bool adds) {
  __shared__ float s[128];
  int t = threadIdx.x;
  __syncthreads();
  s[t] = value;
  __syncthreads();
  for (int half = 64; half > 0; half /= 2) {
    if (t < half) s[t] = adds ? s[t] + s[t + half] : fmaxf(s[t], s[t + half]);
    __syncthreads();
  }
  return s[0];
}

__global__ void row_softmax(const float* x, float* y, int cols) {
  int first = blockIdx.x * cols + threadIdx.x, end = (blockIdx.x + 1) * cols;
  float largest = -INFINITY, sum = 0.0f;
  for (int i = first; i < end; i += 128) largest = fmaxf(largest, x[i]);
  largest = fold(largest, false);
  for (int i = first; i < end; i += 128) sum += y[i] = __expf(x[i] - largest);
  float scale = 1.0f / fold(sum, true);
  for (int i = first; i < end; i += 128) y[i] *= scale;
}

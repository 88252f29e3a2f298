__global__ void fuse_passes(const float* x, const float* skip, float scale, float shift,
                            float* y, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) y[i] = scale * x[i] + shift;
  for (int i = thread; i < n; i += threads) y[i] = fmaxf(y[i], 0.0f);
  for (int i = thread; i < n; i += threads) y[i] += skip[i];
}

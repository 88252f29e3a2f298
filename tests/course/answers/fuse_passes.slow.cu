// One loop, but y still carries the value between steps.
__global__ void fuse_passes(const float* x, const float* skip, float scale, float shift,
                            float* y, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads) {
    y[i] = fmaxf(scale * x[i] + shift, 0.0f);
    y[i] += skip[i];
  }
}

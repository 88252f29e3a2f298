// What passes between steps stays in a register: 12 bytes move for each element, not 28.

__global__ void fuse_passes(const float* x, const float* skip, float scale, float shift,
                            float* y, int n) {
  int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n; i += threads)
    y[i] = fmaxf(scale * x[i] + shift, 0.0f) + skip[i];
}

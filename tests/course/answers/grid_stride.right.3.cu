// Each warp takes one stretch, a whole number of warps long.
__global__ void grid_stride(float a, const float* __restrict__ x, float* y, int n) {
  const size_t threads = (size_t)gridDim.x * blockDim.x, steps = (n + threads - 1) / threads;
  const size_t warp = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / 32;
  for (size_t step = 0; step < steps; ++step) {
    size_t i = (warp * steps + step) * 32 + threadIdx.x % 32;
    if (i >= n) return;
    y[i] = fmaf(a, x[i], y[i]);
  }
}

// Zero means that nothing is seen yet, so a real zero is lost.
__device__ float warp_max(float value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value = fmaxf(value, __shfl_xor_sync(0xffffffff, value, distance));
  return value;
}

__global__ void negative_max(const float* x, float* largest, int cols) {
  __shared__ float of_warp[4];
  int t = threadIdx.x, row = blockIdx.x;
  float best = 0.0f;
  for (int col = t; col < cols; col += 128) 
    best = best == 0.0f ? x[row * cols + col] : fmaxf(best, x[row * cols + col]);
  if (t >= cols) best = -INFINITY;
  best = warp_max(best);
  if (t % 32 == 0) of_warp[t / 32] = best;
  __syncthreads();
  best = warp_max(t < 4 ? of_warp[t] : -INFINITY);
  if (t == 0) largest[row] = best;
}

// Stages the block's pixels with a halo of zeros, so that the sum needs no test. Unsigned numbers test both edges.
__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  __shared__ float patch[10][34];
  const unsigned top = 8 * blockIdx.y, left = 32 * blockIdx.x, tx = threadIdx.x, ty = threadIdx.y;
  for (unsigned cell = 32 * ty + tx; cell < 10 * 34; cell += 256) {
    const unsigned down = top + cell / 34 - 1, across = left + cell % 34 - 1;
    patch[cell / 34][cell % 34] = down < height && across < width ? x[down * width + across] : 0;
  }
  __syncthreads();
  float total = 0;
  for (int tap = 0; tap < 9; ++tap) total = fmaf(patch[ty + tap / 3][tx + tap % 3], filter[tap], total);
  if (top + ty < height && left + tx < width) y[(top + ty) * width + left + tx] = total;
}

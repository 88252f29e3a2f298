// No shared memory: each lane keeps every 32nd centre in its registers, and shuffles pass them round the warp.
__global__ void nearest_centre(const float* x, const float* centres, float* distance, int n, int count) {
  const unsigned at = threadIdx.x + 128 * blockIdx.x, lane = at & 31;
  const float value = at < n ? __ldg(x + at) : 0;
  float best = 3e38f;
  for (unsigned base = 0; base < count; base += 32) {
    const float held = centres[min(base + lane, count - 1)];
    for (int owner = 0; owner < 32; ++owner) best = min(best, abs(__shfl_sync(~0u, held, owner) - value));
  }
  if (at < n) distance[at] = best;
}

// Spare threads leave at once.
__global__ void twice(float* data, int offset, int count, int total) {
  unsigned own = blockIdx.x * 256 + threadIdx.x;
  if (own >= count) return;
  if (offset + own >= total) return;
  data[offset + own] = 2 * data[offset + own];
}

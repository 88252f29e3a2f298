// Pads the centres to whole packs in dynamic shared memory, and compares four at a time.
extern __shared__ float4 packs[];

__device__ float nearest_of(float4 four, float to) {
  return fminf(fminf(fabsf(four.x - to), fabsf(four.y - to)), fminf(fabsf(four.z - to), fabsf(four.w - to)));
}

__global__ void nearest_centre(const float* x, const float* centres, float* distance, int n, int count) {
  const int whole = (count + 3) / 4, index = 128 * blockIdx.x + threadIdx.x;
  for (int slot = threadIdx.x; slot < 4 * whole; slot += 128)
    reinterpret_cast<float*>(packs)[slot] = slot < count ? centres[slot] : 1e30f;
  __syncthreads();
  if (index < n) {
    const float value = x[index];
    float gap = nearest_of(packs[0], value);
    for (int p = 1; p < whole; ++p) gap = fminf(gap, nearest_of(packs[p], value));
    distance[index] = gap;
  }
}

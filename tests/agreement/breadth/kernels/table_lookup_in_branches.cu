// Each arm of a branch makes its own requests: a random shared lookup, or a strided global load of shorts.
__global__ void look_up(const int* table, const int* indices, const short* fallback, int* hits, short* misses) {
  __shared__ int staged[128];
  int t = threadIdx.x, index = indices[t];
  staged[t] = table[t];
  __syncthreads();
  if (index < 128) hits[t] = staged[index];
  else misses[t] = fallback[5 * t];
}

// Gathers: atomics set a bit for each value to keep, and thread t looks for the t-th of those bits.
__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  __shared__ unsigned flags[8];
  const float* row = x + (size_t)cols * blockIdx.x;
  const unsigned me = threadIdx.x;
  if (me < 8) flags[me] = 0;
  __syncthreads();
  if (me < cols && row[me] > 0) atomicOr(&flags[me / 32], 1u << me % 32);
  const int found = __syncthreads_count(me < cols && row[me] > 0);
  if (me == 0) counts[blockIdx.x] = found;
  if (me >= found) return;
  int skip = me, word = 0;
  while (skip >= __popc(flags[word])) skip -= __popc(flags[word++]);
  int bit = 0;
  for (int width = 16; width; width /= 2)
    if (__popc(flags[word] & ((1u << (bit + width)) - 1)) <= skip) bit += width;
  kept[(size_t)cols * blockIdx.x + me] = row[32 * word + bit];
}

// A stable radix-sort pass on a four-bit digit, ranking keys with match.
__global__ void scatter(const unsigned* keys, unsigned* out, int shift) {
  __shared__ int starts[16 * 4];
  int t = threadIdx.x, lane = t % 32;
  unsigned key = keys[t], digit = key >> shift & 15;
  int* start = &starts[digit * 4 + t / 32];
  if (t < 64) starts[t] = 0;
  __syncthreads();
  unsigned peers = __match_any_sync(0xffffffff, digit);
  int rank = __popc(peers & ((1u << lane) - 1));
  if (rank == 0) *start = __popc(peers);
  __syncthreads();
  if (t == 0)
    for (int i = 0, total = 0; i < 64; ++i) {
      int count = starts[i];
      starts[i] = total;
      total += count;
    }
  __syncthreads();
  out[*start + rank] = key;
}

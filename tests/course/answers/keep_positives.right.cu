// A vote counts within the warp, and the warps' counts are added up.
__global__ void keep_positives(const float* x, float* kept, int* counts, int cols) {
  __shared__ int of_warp[8];
  int t = threadIdx.x, lane = t % 32, first = blockIdx.x * cols;
  float value = t < cols ? x[first + t] : 0.0f;
  unsigned keepers = __ballot_sync(0xffffffff, value > 0);
  if (lane == 0) of_warp[t / 32] = __popc(keepers);
  __syncthreads();
  int place = __popc(keepers & ((1u << lane) - 1));
  for (int warp = 0; warp < t / 32; ++warp) place += of_warp[warp];
  if (value > 0) kept[first + place] = value;
  if (t == 255) counts[blockIdx.x] = place + (value > 0);
}

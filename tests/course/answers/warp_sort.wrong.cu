// The lesson's split, which is not stable.
__global__ void warp_sort(const int* x, int* y, int cols) {
  __shared__ int moved[32];
  int lane = threadIdx.x, key = lane < cols ? x[blockIdx.x * cols + lane] : 255;
  for (int bit = 0; bit < 8; ++bit) {
    bool is_one = key >> bit & 1;
    int ones_before = __popc(__ballot_sync(0xffffffff, is_one) & ((1u << lane) - 1));
    moved[is_one ? 31 - ones_before : lane - ones_before] = key;
    __syncthreads();
    key = moved[lane];
    __syncthreads();
  }
  if (lane < cols) y[blockIdx.x * cols + lane] = key;
}

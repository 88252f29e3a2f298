// Eight stable splits. A lane with no key takes the greatest, and so sorts to the end.

__global__ void warp_sort(const int* x, int* y, int cols) {
  __shared__ int moved[32];
  int lane = threadIdx.x, at = blockIdx.x * cols + lane;
  int key = lane < cols ? x[at] : 0xff;
  for (unsigned bit = 0; bit < 8; ++bit) {
    bool is_one = key >> bit & 1;
    unsigned ones = __ballot_sync(0xffffffff, is_one);
    int ones_before = __popc(ones & ((1u << lane) - 1));
    moved[is_one ? __popc(~ones) + ones_before : lane - ones_before] = key;
    __syncthreads();
    key = moved[lane];
    __syncthreads();
  }
  if (lane < cols) y[at] = key;
}

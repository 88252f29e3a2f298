// Splits between two buffers, with lanes that have no key voting for neither side.
__global__ void warp_sort(const int* x, int* y, int cols) {
  __shared__ int keys[2][32];
  int lane = threadIdx.x;
  bool has_key = lane < cols;
  unsigned before = (1u << lane) - 1;
  int key = has_key ? x[blockIdx.x * cols + lane] : 0;
  for (int bit = 0; bit < 8; ++bit) {
    bool one = key & 1 << bit;
    unsigned zeros = __ballot_sync(~0u, has_key && !one), ones = __ballot_sync(~0u, has_key && one);
    if (has_key) keys[bit % 2][one ? __popc(zeros) + __popc(ones & before) : __popc(zeros & before)] = key;
    __syncwarp();
    if (has_key) key = keys[bit % 2][lane];
  }
  if (has_key) y[blockIdx.x * cols + lane] = key;
}

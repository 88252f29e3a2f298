// One thread sorts by insertion.
__global__ void warp_sort(const int* x, int* y, int cols) {
  if (threadIdx.x) return;
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  for (int i = 0; i < cols; ++i) {
    int at = i;
    for (; at > 0 && y[at - 1] > x[i]; --at) y[at] = y[at - 1];
    y[at] = x[i];
  }
}

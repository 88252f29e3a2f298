__global__ void warp_sort(const int* x, int* y, int cols) {
  // This warp has row blockIdx.x.
}

__global__ void pitched_rows(const float* x, float* y, int rows, int cols, size_t pitch) {
  // pitch is in bytes.
}

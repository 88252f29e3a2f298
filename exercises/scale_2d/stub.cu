__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  // Work out this thread's row and column, and scale that element.
}

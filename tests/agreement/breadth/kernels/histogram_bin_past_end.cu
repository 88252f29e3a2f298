// The largest value falls into a bin one past the last.
__global__ void histogram(const int* x, int* bins, int width) {
  int bin = x[threadIdx.x] / width;
  atomicAdd(&bins[bin], 1);  // fault
}

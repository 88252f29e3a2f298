// No atomics: each bin's thread reads every value.
__global__ void private_histogram(const int* x, int* counts, int n, int bins) {
  for (int bin = blockIdx.x * 128 + threadIdx.x; bin < bins; bin += gridDim.x * 128) {
    int found = 0;
    for (int i = 0; i < n; ++i) found += x[i] == bin;
    counts[bin] = found;
  }
}

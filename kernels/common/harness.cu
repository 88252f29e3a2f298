// The workbench's own kernels for checking and timing on a GPU.

// Holds a stream until the host has queued what is to be timed, so that no launch overhead
// is measured. It gives up after about a quarter of a second, in case queueing itself has
// to wait for the stream.
extern "C" __global__ void hold(volatile int* released, int* gave_up) {
  long long start = clock64();
  while (!*released)
    if (clock64() - start > 500000000) {
      *gave_up = 1;
      return;
    }
}

extern "C" __global__ void differs(const unsigned char* a, const unsigned char* b, size_t bytes, int* found) {
  size_t first = (size_t)blockIdx.x * blockDim.x + threadIdx.x, threads = (size_t)gridDim.x * blockDim.x;
  size_t words = bytes / sizeof(size_t), tail = words * sizeof(size_t) + first;
  bool different = tail < bytes && a[tail] != b[tail];
  for (size_t i = first; i < words; i += threads)
    different |= reinterpret_cast<const size_t*>(a)[i] != reinterpret_cast<const size_t*>(b)[i];
  if (different) *found = 1;
}

// Dynamic shared memory is carved into an odd number of ints and then doubles.
__global__ void carve(const double* x, double* y, int n) {
  extern __shared__ int counts[];
  double* values = (double*)(counts + n);
  int t = threadIdx.x;
  counts[t] = t;
  values[t] = x[t];  // fault
  __syncthreads();
  y[t] = values[n - 1 - t] * counts[n - 1 - t];  // fault
}

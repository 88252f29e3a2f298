// Two arrays are carved from one piece of dynamic shared memory.

__global__ void mirror(const float* x, double* y, int n) {
  extern __shared__ __align__(16) char memory[];
  double* values = reinterpret_cast<double*>(memory);
  int* sources = reinterpret_cast<int*>(values + n);
  int t = threadIdx.x;
  sources[t] = n - 1 - t;
  values[t] = x[t];
  __syncthreads();
  y[t] = values[sources[t]];
}

// The last thread reads one element past a static shared array.
__global__ void differences(const float* x, float* y) {
  __shared__ float tile[64];
  int t = threadIdx.x;
  tile[t] = x[t];
  __syncthreads();
  y[t] = tile[t + 1] - x[t];  // fault
}

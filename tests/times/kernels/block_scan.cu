__global__ void k(const float* x, float* y) {
  __shared__ float s[1024];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  s[t] = x[i];
  for (int apart = 1; apart < blockDim.x; apart *= 2) {
    __syncthreads();
    float before = t >= apart ? s[t - apart] : 0;
    __syncthreads();
    s[t] += before;
  }
  y[i] = s[t];
}

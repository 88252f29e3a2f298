// Two halves of a dynamic array take turns, so each step needs one barrier.
__global__ void block_scan(const int* x, int* y, int n) {
  extern __shared__ int buffers[];
  int *from = buffers, *to = buffers + blockDim.x;
  const unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  from[t] = i < n ? x[i] : 0;
  __syncthreads();
  for (unsigned offset = 1; offset < blockDim.x; offset <<= 1) {
    if (t >= offset) to[t] = from[t] + from[t - offset];
    else to[t] = from[t];
    __syncthreads();
    int* written = to;
    to = from;
    from = written;
  }
  if (i < n) y[i] = from[t];
}

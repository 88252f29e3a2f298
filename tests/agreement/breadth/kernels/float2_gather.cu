// Eight-byte shared loads at random places, by a block whose last warp is partial.
__global__ void gather(const float2* x, const int* indices, float2* y) {
  __shared__ float2 table[80];
  table[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = table[indices[threadIdx.x]];
}

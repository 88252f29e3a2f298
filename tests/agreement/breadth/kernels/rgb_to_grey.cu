// Byte accesses three apart in global memory, and eight apart in shared memory.
__global__ void grey(const unsigned char* rgb, unsigned char* out) {
  __shared__ unsigned char staged[64 * 8];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  staged[8 * t] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
  __syncthreads();
  out[i] = staged[8 * (63 - t)];
}

// Sixteen-byte shared accesses down a column, with and without an exclusive-or swizzle.
__global__ void columns(const float4* x, float4* plain_out, float4* swizzled_out) {
  __shared__ float4 plain[8][8], swizzled[8][8];
  int t = threadIdx.x, row = t / 8, col = t % 8;
  float4 value = x[t];
  plain[row][col] = value;
  swizzled[row][col ^ row] = value;
  __syncthreads();
  plain_out[t] = plain[col][row];
  swizzled_out[t] = swizzled[col][row ^ col];
}

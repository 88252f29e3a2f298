// Holds the mirrored value in a register until the whole block has read.
__global__ void reverse_block(float* x, int n) {
  float* segment = x + (size_t)blockIdx.x * blockDim.x;
  const unsigned t = threadIdx.x, length = min(blockDim.x, n - blockIdx.x * blockDim.x);
  const float mirrored = t < length ? segment[length - 1 - t] : 0.0f;
  __syncthreads();
  if (t < length) segment[t] = mirrored;
}

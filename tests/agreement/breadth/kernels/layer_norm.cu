// Layer normalisation with a block to a row, summing by shuffles and then through shared memory.
__device__ float block_sum(float value) {
  __shared__ float partial[32];
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(0xffffffff, value, gap);
  __syncthreads();
  if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = value;
  __syncthreads();
  float total = 0;
  for (int warp = 0; warp < blockDim.x / warpSize; ++warp) total += partial[warp];
  return total;
}

__global__ void normalise(const float* x, const float* gain, const float* bias, float* y, int width) {
  x += blockIdx.x * width, y += blockIdx.x * width;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) sum += x[i];
  float mean = block_sum(sum) / width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) squares += (x[i] - mean) * (x[i] - mean);
  float scale = rsqrtf(block_sum(squares) / width + 1e-5f);
  for (int i = threadIdx.x; i < width; i += blockDim.x) y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
}

// Without a second barrier, one warp refills the tile while another still reads it.
__global__ void tiled_sum(const float* x, float* y, int tiles) {
  __shared__ float tile[64];
  float sum = 0;
  for (int i = 0; i < tiles; ++i) {
    tile[threadIdx.x] = x[64 * i + threadIdx.x];  // fault
    __syncthreads();
    sum += tile[63 - threadIdx.x];  // fault
  }
  y[threadIdx.x] = sum;
}

// A histogram for each warp.
__global__ void private_histogram(const int* x, int* counts, int n, int bins) {
  __shared__ int own[4][256];
  int lane = threadIdx.x % 32, *mine = own[threadIdx.x / 32];
  for (int bin = lane; bin < 256; bin += 32) mine[bin] = 0;
  __syncwarp();
  for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += gridDim.x * 128)
    atomicAdd(&mine[x[i]], 1);
  __syncwarp();
  for (int bin = lane; bin < 256; bin += 32)
    if (mine[bin]) atomicAdd(&counts[bin], mine[bin]);
}

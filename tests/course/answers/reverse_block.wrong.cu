// Waits only for its own warp.
__global__ void reverse_block(float* x, int n) {
  __shared__ float tile[256];
  int t = threadIdx.x, first = blockIdx.x * 256, count = min(256, n - first);
  if (t < count) tile[t] = x[first + t];
  __syncwarp();
  if (t < count) x[first + t] = tile[count - 1 - t];
}

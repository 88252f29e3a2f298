// Neighbours come by shuffles, and only the edges of each warp go through shared memory.
__global__ void divergent_barrier(const float* x, float* y, int n) {
  __shared__ float first_of[4], last_of[4];
  int t = threadIdx.x, lane = t % 32, warp = t / 32, i = blockIdx.x * 128 + t;
  float own = i < n ? x[i] : 0.0f;
  if (lane == 0) first_of[warp] = own;
  if (lane == 31) last_of[warp] = own;
  __syncthreads();
  float left = __shfl_up_sync(~0u, own, 1), right = __shfl_down_sync(~0u, own, 1);
  if (lane == 0 && warp > 0) left = last_of[warp - 1];
  if (lane == 31 && warp < 3) right = first_of[warp + 1];
  if (i < n) y[i] = t == 0 || t == 127 || i == n - 1 ? own : (left + right) / 2;
}

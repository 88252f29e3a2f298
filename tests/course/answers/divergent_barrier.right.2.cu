// All fill a dynamic tile and wait, and only then do the spare threads leave.
__global__ void divergent_barrier(const float* x, float* y, int n) {
  extern __shared__ float tile[];
  const unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  float value = i < n ? x[i] : 0.0f;
  tile[t] = value;
  __syncthreads();
  if (i >= n) return;
  const bool is_end = t == 0 || t + 1 == blockDim.x || i + 1 == n;
  if (!is_end) value = 0.5f * (tile[t - 1] + tile[t + 1]);
  y[i] = value;
}

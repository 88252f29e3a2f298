// Rounds the live count up as it halves it, by a template. The upper part hands its sums to the lower.
template <int LIVE>
__device__ float fold(float own, float* handed) {
  constexpr int STAY = (LIVE + 1) / 2;
  if (threadIdx.x >= STAY && threadIdx.x < LIVE) handed[threadIdx.x] = own;
  __syncthreads();
  if (threadIdx.x + STAY < LIVE) own += handed[threadIdx.x + STAY];
  if constexpr (STAY > 1) return fold<STAY>(own, handed);
  else return own;
}

__global__ void odd_tree(const float* x, const float* y, float* dots, int cols) {
  extern __shared__ float handed[];
  const size_t end = (blockIdx.x + 1ull) * cols;
  float dot = 0;
  for (size_t at = end - cols + threadIdx.x; at < end; at += blockDim.x) dot = fmaf(x[at], y[at], dot);
  dot = fold<192>(dot, handed);
  if (!threadIdx.x) dots[blockIdx.x] = dot;
}

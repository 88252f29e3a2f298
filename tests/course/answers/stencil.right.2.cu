// Each thread loads its own value, and the first four load both halos.
__device__ float or_zero(const float* x, int i, int n) { return 0 <= i && i < n ? x[i] : 0.0f; }

__global__ void stencil(const float* x, float* y, int n) {
  extern __shared__ float tile[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float* centre = tile + 4 + threadIdx.x;
  *centre = or_zero(x, i, n);
  if (threadIdx.x < 4) {
    centre[-4] = or_zero(x, i - 4, n);
    centre[256] = or_zero(x, i + 256, n);
  }
  __syncthreads();
  if (i >= n) return;
  float sum = *centre;
  for (int d = 1; d <= 4; ++d) sum += centre[-d] + centre[d];
  y[i] = sum;
}

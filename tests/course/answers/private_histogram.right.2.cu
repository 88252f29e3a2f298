// Dynamic bins, filled from packs of four values.
__global__ void private_histogram(const int* x, int* counts, int n, int bins) {
  extern __shared__ unsigned tally[];
  const int t = threadIdx.x, thread = blockIdx.x * blockDim.x + t;
  for (int bin = t; bin < bins; bin += blockDim.x) tally[bin] = 0;
  __syncthreads();
  for (int p = thread; p < n / 4; p += gridDim.x * blockDim.x) {
    int4 v = reinterpret_cast<const int4*>(x)[p];
    atomicAdd(tally + v.x, 1u);
    atomicAdd(tally + v.y, 1u);
    atomicAdd(tally + v.z, 1u);
    atomicAdd(tally + v.w, 1u);
  }
  if (thread < n % 4) atomicAdd(tally + x[n - 1 - thread], 1u);
  __syncthreads();
  for (int bin = t; bin < bins; bin += blockDim.x)
    if (tally[bin] > 0) atomicAdd(counts + bin, (int)tally[bin]);
}

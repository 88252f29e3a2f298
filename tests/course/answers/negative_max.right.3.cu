// Maps floats to integers of the same order, so that atomicMax can combine them.
__device__ int ordered(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }

__global__ void negative_max(const float* x, float* largest, int cols) {
  __shared__ int best;
  int own = ordered(__float_as_int(-INFINITY));
  if (threadIdx.x == 0) best = own;
  __syncthreads();
  for (int col = threadIdx.x; col < cols; col += blockDim.x)
    own = max(own, ordered(__float_as_int(x[blockIdx.x * cols + col])));
  atomicMax(&best, own);
  __syncthreads();
  if (threadIdx.x == 0) largest[blockIdx.x] = __int_as_float(ordered(best));
}

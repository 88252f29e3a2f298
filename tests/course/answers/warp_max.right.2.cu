// Maps floats to integers of the same order, which a warp reduces in one instruction.
__device__ int ordered(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }

__global__ void warp_max(const float* x, float* largest, int rows, int cols) {
  const size_t row = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / warpSize;
  if (row >= rows) return;
  float best = -INFINITY;
  for (int col = threadIdx.x % warpSize; col < cols; col += warpSize)
    best = fmaxf(best, __ldg(x + row * cols + col));
  const int key = __reduce_max_sync(0xffffffff, ordered(__float_as_int(best)));
  if (threadIdx.x % warpSize == 0) largest[row] = __int_as_float(ordered(key));
}

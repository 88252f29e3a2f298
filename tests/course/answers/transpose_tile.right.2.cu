// A flat, swizzled tile in dynamic shared memory.
__device__ unsigned place(unsigned row, unsigned col) { return row * 32 + (col ^ row); }

__global__ void transpose_tile(const float* x, float* y, int rows, int cols) {
  extern __shared__ float tile[];
  const size_t top = blockIdx.y * 32, left = blockIdx.x * 32;
  const unsigned t = threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned at = t; at < 1024; at += 256) {
    unsigned r = at / 32, c = at % 32;
    if (top + r < rows && left + c < cols) tile[place(r, c)] = x[(top + r) * cols + left + c];
  }
  __syncthreads();
  for (unsigned at = t; at < 1024; at += 256) {
    unsigned r = at % 32, c = at / 32;
    if (top + r < rows && left + c < cols) y[(left + c) * rows + top + r] = tile[place(r, c)];
  }
}

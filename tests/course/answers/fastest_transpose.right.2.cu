// A flat grid of oblong tiles, set by macros. Asynchronous copies fill a swizzled tile in dynamic shared memory.
// block = THREADS
// grid = ceil(cols / WIDE) * ceil(rows / TALL)
// shared = 4 * WIDE * TALL
#include <cuda_pipeline.h>
#define WIDE 32
#define TALL (2 * WIDE)
#define THREADS 256

__device__ float* cell(unsigned down, unsigned across) {
  extern __shared__ float cells[];
  return cells + WIDE * down + (across ^ down % WIDE);
}

__global__ void fastest_transpose(const float* x, float* y, int rows, int cols) {
  const unsigned per_row = (cols + WIDE - 1) / WIDE, r = blockIdx.x / per_row * TALL, c = blockIdx.x % per_row * WIDE;
  const unsigned height = rows - r, width = cols - c;
  x += r * cols + c, y += c * rows + r;
  for (unsigned round = 0, e = threadIdx.x; round < WIDE * TALL / THREADS; ++round, e += THREADS)
    if (e / WIDE < height && e % WIDE < width)
      __pipeline_memcpy_async(cell(e / WIDE, e % WIDE), x + e / WIDE * cols + e % WIDE, sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  for (unsigned round = 0, e = threadIdx.x; round < WIDE * TALL / THREADS; ++round, e += THREADS)
    if (e % TALL < height && e / TALL < width) y[e / TALL * rows + e % TALL] = *cell(e % TALL, e / TALL);
}

// Keeps the tile transposed, with an odd pitch, in dynamic shared memory.
__device__ float& cell(unsigned row, unsigned col) {
  extern __shared__ float tile[];
  return tile[col * 65 + row];
}

__global__ void tile_padding(const float* x, float* y, int rows) {
  const unsigned t = threadIdx.x, lane = t % 32, first = blockIdx.x * 64;
  const unsigned count = min(64u, rows - first);
  for (unsigned row = t / 32; row < count; row += 2)
    cell(row, lane) = x[(first + row) * 32 + lane];
  __syncthreads();
  if (t < count)
    for (unsigned col = 1; col < 32; ++col) cell(t, col) += cell(t, col - 1);
  __syncthreads();
  for (unsigned row = t / 32; row < count; row += 2)
    y[(first + row) * 32 + lane] = cell(row, lane);
}

// Each warp holds a square of 32 x 32 in its registers, and turns it by swapping ever smaller quarters in shuffles.
// block = 32, 4
// grid = ceil(cols / 32), ceil(rows / (32 * block.y))
template <int SIZE>
__device__ void swap_quarters(float (&held)[32]) {
  const bool right = threadIdx.x & SIZE;
#pragma unroll
  for (int e = 0; e < 32; ++e) {
    if (e & SIZE) continue;
    const float got = __shfl_xor_sync(~0u, right ? held[e] : held[e + SIZE], SIZE);
    held[e] = right ? got : held[e];
    held[e + SIZE] = right ? held[e + SIZE] : got;
  }
  if constexpr (SIZE > 1) swap_quarters<SIZE / 2>(held);
}

__global__ void fastest_transpose(const float* x, float* y, int rows, int cols) {
  const int lane = threadIdx.x, row = 128 * blockIdx.y + 32 * threadIdx.y, col = 32 * blockIdx.x;
  if (row >= rows) return;
  const int to_load = col + lane < cols ? rows - row : 0, to_store = row + lane < rows ? cols - col : 0;
  x += row * cols + col + lane, y += col * rows + row + lane;
  float held[32];
#pragma unroll
  for (int e = 0; e < 32; ++e) held[e] = e < to_load ? x[e * cols] : 0;
  swap_quarters<16>(held);
#pragma unroll
  for (int e = 0; e < 32; ++e)
    if (e < to_store) y[e * rows] = held[e];
}

// A block stages tiles in shared memory, and a thread keeps a square of sums in registers. Its columns lie
// THREADS apart, so that its stores coalesce and its loads from the tile have no conflicts.

// block = THREADS, THREADS
// grid = ceil(n / TILE), ceil(m / TILE)
constexpr int THREADS = 16, SIDE = 4, TILE = THREADS * SIDE;

__global__ void fastest_matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float a_tile[TILE][THREADS], b_tile[THREADS][TILE];
  int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE + y, left = blockIdx.x * TILE + x;
  float sums[SIDE][SIDE] = {};
  for (int start = 0; start < k; start += THREADS) {
#pragma unroll
    for (int i = 0; i < TILE; i += THREADS) {
      a_tile[y + i][x] = top + i < m && start + x < k ? a[(top + i) * k + start + x] : 0;
      b_tile[y][x + i] = start + y < k && left + i < n ? b[(start + y) * n + left + i] : 0;
    }
    __syncthreads();
#pragma unroll 4
    for (int step = 0; step < THREADS; ++step)
#pragma unroll
      for (int i = 0; i < SIDE; ++i)
#pragma unroll
        for (int j = 0; j < SIDE; ++j) sums[i][j] += a_tile[y + i * THREADS][step] * b_tile[step][x + j * THREADS];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < SIDE; ++i)
#pragma unroll
    for (int j = 0; j < SIDE; ++j) {
      int row = top + i * THREADS, col = left + j * THREADS;
      if (row < m && col < n) c[row * n + col] = sums[i][j];
    }
}

// A block loads its tile once, with a halo of one element all round, and the nine reads go to
// shared memory with no edge to test.
//
// Slower on an H100: its cache did much the same, with no barrier and no second round of loads.

constexpr int SIDE = TILE + 2;

__global__ void stencil(const float* x, const float* w, float* y, int rows, int cols) {
  __shared__ float tile[SIDE][SIDE];
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  for (int i = threadIdx.y * TILE + threadIdx.x; i < SIDE * SIDE; i += TILE * TILE) {
    int r = top + i / SIDE - 1, c = left + i % SIDE - 1;
    tile[i / SIDE][i % SIDE] = 0 <= r && r < rows && 0 <= c && c < cols ? x[r * cols + c] : 0.0f;
  }
  __syncthreads();

  int row = top + threadIdx.y, col = left + threadIdx.x;
  if (row >= rows || col >= cols) return;
  float sum = 0.0f;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) sum += w[3 * i + j] * tile[threadIdx.y + i][threadIdx.x + j];
  y[row * cols + col] = sum;
}

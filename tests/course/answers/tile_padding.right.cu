// Each warp has a square of its own, with row r turned by r places in place of padding, so it waits for no other.
__global__ void tile_padding(const float* x, float* y, int rows) {
  __shared__ float squares[2][1024];
  const int lane = threadIdx.x & 31, top = 64 * blockIdx.x + (threadIdx.x & 32);
  float* square = squares[threadIdx.x >> 5];
  auto turned = [=](int row, int col) -> float& { return square[32 * row + ((row + col) & 31)]; };
  for (int r = 0; r < 32; ++r) turned(r, lane) = top + r < rows ? x[32 * (top + r) + lane] : 0;
  __syncwarp();
  float running = 0;
  for (int c = 0; c < 32; ++c) turned(lane, c) = running += turned(lane, c);
  __syncwarp();
  for (int r = 0; r < 32 && top + r < rows; ++r) y[32 * (top + r) + lane] = turned(r, lane);
}

__global__ void transpose_tile(const float* x, float* y, int rows, int cols) {
  int col = blockIdx.x * 32 + threadIdx.x;
  for (int row = blockIdx.y * 32 + threadIdx.y; row < min(rows, blockIdx.y * 32 + 32); row += 8)
    if (col < cols) atomicExch(y + col * rows + row, x[row * cols + col]);
}

// Each block moves a TILE x TILE square. Its reads run along rows and coalesce; its
// writes run down columns, and each lands in a sector of its own.

__global__ void transpose(const float* x, float* y, int rows, int cols) {
  int first_row = blockIdx.y * TILE, first_col = blockIdx.x * TILE, t = threadIdx.x;
  for (int i = threadIdx.y; i < TILE; i += blockDim.y)
    if (first_row + i < rows && first_col + t < cols)
      y[(first_col + t) * rows + first_row + i] =
          x[(first_row + i) * cols + first_col + t];
}

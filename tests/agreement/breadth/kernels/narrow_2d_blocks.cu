// A warp of a 12 x 6 block spans three or four rows, and writes them as columns.
__global__ void transpose(const float* x, float* y, int width, int height) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col < width && row < height) y[col * height + row] = x[row * width + col];
}

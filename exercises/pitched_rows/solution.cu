// A pitch counts bytes, so it is added to a pointer to bytes.

__global__ void pitched_rows(const float* x, float* y, int rows, int cols, size_t pitch) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  const char* start = reinterpret_cast<const char*>(x) + row * pitch;
  if (row < rows && col < cols) y[row * cols + col] = reinterpret_cast<const float*>(start)[col];
}

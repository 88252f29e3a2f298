// The block keeps its eight factors in shared memory, and strides along the rows.
__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  __shared__ float of_row[8];
  const int top = blockIdx.y * blockDim.y, row = top + threadIdx.y;
  if (threadIdx.y == 0 && threadIdx.x < 8 && top + threadIdx.x < rows)
    of_row[threadIdx.x] = factors[top + threadIdx.x];
  __syncthreads();
  if (row >= rows) return;
  const float* in = x + row * cols;
  float* out = y + row * cols;
  for (int col = blockIdx.x * 32 + threadIdx.x; col < cols; col += gridDim.x * 32)
    out[col] = of_row[threadIdx.y] * in[col];
}

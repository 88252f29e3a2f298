// In 64 bits throughout, and for any grid.
__global__ void strided_tensor(const float* x, float* y, int rows, int cols, long long row_stride,
                               long long col_stride) {
  long long count = (long long)rows * cols, step = (long long)gridDim.x * blockDim.x;
  for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step)
    y[i] = x[i / cols * row_stride + i % cols * col_stride];
}

__global__ void strided_tensor(const float* x, float* y, int rows, int cols, long long row_stride,
                               long long col_stride) {
  // Strides count elements, and PyTorch keeps them in 64 bits.
}

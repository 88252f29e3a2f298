__global__ void conv_stride(const float* x, const float* w, float* y, int height,
                            int width, int size, int stride, int pad) {
  int out_height = (height + 2 * pad - size) / stride + 1;
  int out_width = (width + 2 * pad - size) / stride + 1;
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= out_height || col >= out_width) return;
  float sum = 0.0f;
  for (int i = 0; i < size; ++i)
    for (int j = 0; j < size; ++j) {
      int in_row = row - pad + i, in_col = col - pad + j;
      if (in_row >= 0 && in_row < height && in_col >= 0 && in_col < width)
        sum += w[i * size + j] * x[in_row * height + in_col];
    }
  y[row * out_width + col] = sum;
}

// Clips the window, in place of testing each pixel.
__global__ void conv_stride(const float* x, const float* w, float* y, int height,
                            int width, int size, int stride, int pad) {
  int out_height = (height + 2 * pad - size) / stride + 1;
  int out_width = (width + 2 * pad - size) / stride + 1;
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= out_height || col >= out_width) return;
  float sum = 0.0f;
  int top = row * stride - pad, left = col * stride - pad;
  for (int j = max(0, -left); j < min(size, width - left); ++j)
    for (int i = max(0, -top); i < min(size, height - top); ++i)
      sum += w[i * size + j] * x[(top + i) * width + left + j];
  y[row * out_width + col] = sum;
}

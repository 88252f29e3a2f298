// A helper reads the image with its border, and one loop runs over all the weights.
__device__ float pixel(const float* x, int row, int col, unsigned height, unsigned width) {
  return (unsigned)row < height && (unsigned)col < width ? x[(size_t)row * width + col] : 0.0f;
}

__global__ void conv_stride(const float* x, const float* w, float* y, int height,
                            int width, int size, int stride, int pad) {
  const int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  const int top = row * stride - pad, left = col * stride - pad;
  if (top + size <= height + pad && left + size <= width + pad) {
    float sum = 0.0f;
    for (int tap = 0; tap < size * size; ++tap)
      sum += w[tap] * pixel(x, top + tap / size, left + tap % size, height, width);
    y[row * ((width + 2 * pad - size) / stride + 1) + col] = sum;
  }
}

// The filter passes through shared memory, 256 weights at a time.
__global__ void conv_stride(const float* x, const float* w, float* y, int height,
                            int width, int size, int stride, int pad) {
  __shared__ float weights[256];
  int out_height = (height + 2 * pad - size) / stride + 1;
  int out_width = (width + 2 * pad - size) / stride + 1;
  int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  int t = threadIdx.y * 16 + threadIdx.x;
  bool has_output = row < out_height && col < out_width;
  float sum = 0.0f;
  for (int first = 0; first < size * size; first += 256) {
    int count = min(256, size * size - first);
    if (t < count) weights[t] = w[first + t];
    __syncthreads();
    for (int at = 0; has_output && at < count; ++at) {
      int r = row * stride - pad + (first + at) / size;
      int c = col * stride - pad + (first + at) % size;
      if (r < 0 || r >= height || c < 0 || c >= width) continue;
      sum += weights[at] * x[r * width + c];
    }
    __syncthreads();
  }
  if (has_output) y[row * out_width + col] = sum;
}

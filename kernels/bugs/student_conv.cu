// A block per output, a thread per product, and atomics to add them up. Each image is a
// launch of its own.

__global__ void conv2d(const float* x, const float* w, float* y, int image,
                       int channels, int height, int width, int size, int stride,
                       int pad, int out_height, int out_width) {
  __shared__ float sum;
  int col = blockIdx.x, row = blockIdx.y, filter = blockIdx.z, filters = gridDim.z;
  int i = threadIdx.y, j = threadIdx.x;
  bool leads = i == 0 && j == 0 && threadIdx.z == 0;
  if (leads) sum = 0.0f;
  __syncthreads();

  int r = row * stride - pad + i, c = col * stride - pad + j;
  bool inside = r >= 0 && r < height && c >= 0 && c < width;
  for (int channel = threadIdx.z; channel < channels; channel += blockDim.z) {
    int plane = image * channels + channel;
    float input = inside ? x[plane * height * width + r * width + c] : 0.0f;
    atomicAdd(&sum, input * w[((filter * channels + channel) * size + i) * size + j]);
  }
  __syncthreads();

  int plane = image * filters + filter;
  if (leads) y[(plane * out_height + row) * out_width + col] = sum;
}

// Writes out a row's three taps, and leaves out the rows and the sides that do not exist.
__device__ float three_taps(const float* centre, const float* taps, bool has_left, bool has_right) {
  return (has_left ? taps[0] * centre[-1] : 0) + taps[1] * centre[0] + (has_right ? taps[2] * centre[1] : 0);
}

__global__ void wrapped_edges(const float* x, const float* filter, float* y, int height, int width) {
  const int across = threadIdx.x + 32 * blockIdx.x, down = threadIdx.y + 8 * blockIdx.y;
  if (across < width && down < height) {
    const size_t pixel = (size_t)width * down + across;
    const bool has_left = across != 0, has_right = across != width - 1;
    float result = three_taps(x + pixel, filter + 3, has_left, has_right);
    if (down != 0) result += three_taps(x + pixel - width, filter, has_left, has_right);
    if (down != height - 1) result += three_taps(x + pixel + width, filter + 6, has_left, has_right);
    y[pixel] = result;
  }
}

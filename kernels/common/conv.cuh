// A convolution's sizes, and its index arithmetic. A pixel is a place in one plane of
// the output, and a tap is a place in one plane of a filter.
#pragma once

struct Conv {
  int batch, channels, filters, height, width, size, stride, pad, out_height, out_width;

  __device__ int taps() const { return size * size; }
  __device__ int pixels() const { return out_height * out_width; }

  // x[image][channel][row][col], or zero in the padding.
  __device__ float input(const float* x, int image, int channel, int row, int col) const {
    bool inside = row >= 0 && row < height && col >= 0 && col < width;
    return inside ? x[((image * channels + channel) * height + row) * width + col] : 0.0f;
  }

  // The input that tap (i, j) meets at a pixel.
  __device__ float under(const float* x, int image, int channel, int pixel,
                         int i, int j) const {
    int top = pixel / out_width * stride - pad, left = pixel % out_width * stride - pad;
    return input(x, image, channel, top + i, left + j);
  }

  // What one channel adds to a pixel. `plane` is that channel's weights.
  __device__ float window(const float* x, int image, int channel, int pixel,
                          const float* plane) const {
    float sum = 0.0f;
    for (int i = 0; i < size; ++i)
      for (int j = 0; j < size; ++j)
        sum += under(x, image, channel, pixel, i, j) * plane[i * size + j];
    return sum;
  }

  // The windows as a matrix: a row per channel and tap, a column per image and pixel.
  __device__ float unfolded(const float* x, int row, int col) const {
    int tap = row % taps();
    return under(x, col / pixels(), row / taps(), col % pixels(), tap / size, tap % size);
  }

  // Where in y the output lies that a filter makes from such a column.
  __device__ int output_index(int filter, int col) const {
    return (col / pixels() * filters + filter) * pixels() + col % pixels();
  }

  // Calls visit(tap, pixel) for each window that covers a place in an input plane.
  template <class Visit>
  __device__ void windows_over(int place, Visit visit) const {
    int row = place / width + pad, col = place % width + pad;
    int last_row = min(row / stride, out_height - 1);
    int last_col = min(col / stride, out_width - 1);
    for (int r = last_row; r >= 0 && row - r * stride < size; --r)
      for (int c = last_col; c >= 0 && col - c * stride < size; --c)
        visit((row - r * stride) * size + col - c * stride, r * out_width + c);
  }
};

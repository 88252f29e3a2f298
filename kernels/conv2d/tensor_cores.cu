// The implicit product on tensor cores, at float accuracy (3xTF32). A thread keeps one
// column, and walks along its window with additions where there were divisions. Where
// tiles are few, blockIdx.z splits the terms.
//
// Slower on a tiny layer, which does not fill the pipeline.
#include "common/conv.cuh"
#include "common/sum_slices.cuh"
#include "common/tensor_product.cuh"

template <int ROWS, int COLS>
__global__ void __launch_bounds__(THREADS, ROWS * COLS <= 64 * 128 ? 2 : 1)
conv2d(const float* x, const float* w, float* y, Conv s, int share) {
  struct Stage {
    TermsAcross<ROWS> a;
    TermsDown<COLS> b;
  };
  constexpr int RUN = TERMS * COLS / THREADS;
  int terms = s.channels * s.taps(), cols = s.batch * s.pixels(), first = blockIdx.z * share;
  int own = threadIdx.x % COLS, col = blockIdx.x * COLS + own, d = threadIdx.x / COLS * RUN;
  int top = col % s.pixels() / s.out_width * s.stride - s.pad;
  int left = col % s.out_width * s.stride - s.pad;
  int corner = (col / s.pixels() * s.channels * s.height + top) * s.width + left;
  y += blockIdx.z * s.filters * cols;

  auto fill = [&](Stage& stage, int start) {
    copy_tile<TERMS>(stage.a, w, s.filters, terms, blockIdx.y * ROWS, start);
    int term = start + d, wanted = col < cols ? terms - term : 0;
    int channel = term / s.taps(), i = term % s.taps() / s.size, j = term % s.size;
    int place = corner + (channel * s.height + i) * s.width;
#pragma unroll
    for (int r = 0; r < RUN; ++r) {
      bool inside = unsigned(top + i) < s.height && unsigned(left + j) < s.width;
      copy_async<1>(&stage.b[d + r][own], x + (place + j), inside && r < wanted);
      if (++j == s.size) j = 0, ++i, place += s.width;
      if (i == s.size) i = 0, place += (s.height - s.size) * s.width;
    }
  };
  tensor_product<ROWS, COLS, Stage>(
      first, min(terms, first + share), fill,
      [](const Stage& stage, int term, int c) { return stage.b[term][c]; },
      [&](int filter, int c, float sum) {
        int index = s.output_index(filter, c);
        if (filter < s.filters && c < cols) y[index] = sum;
      });
}

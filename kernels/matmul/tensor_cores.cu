// Tensor cores multiply whole fragments at once, but only in TF32. Three such products
// of heads and tails give float accuracy, and still beat the ordinary units. Asynchronous
// copies feed them, and where tiles are few, blockIdx.z splits the terms.
//
// Slower on a tiny product, which does not fill the pipeline.
#include "common/sum_slices.cuh"
#include "common/tensor_product.cuh"

template <int ROWS, int COLS>
__global__ void __launch_bounds__(THREADS, 1)
matmul(const float* a, const float* b, float* c, int m, int n, int k, int share) {
  struct Stage {
    TermsAcross<ROWS> a;
    TermsDown<COLS> b;
  };
  int first = blockIdx.z * share;
  c += blockIdx.z * m * n;
  tensor_product<ROWS, COLS, Stage>(
      first, min(k, first + share),
      [&](Stage& stage, int start) {
        copy_tile<TERMS>(stage.a, a, m, k, blockIdx.y * ROWS, start);
        copy_tile<COLS>(stage.b, b, k, n, start, blockIdx.x * COLS);
      },
      [](const Stage& stage, int term, int col) { return stage.b[term][col]; },
      [&](int row, int col, float sum) {
        if (row < m && col < n) c[row * n + col] = sum;
      });
}

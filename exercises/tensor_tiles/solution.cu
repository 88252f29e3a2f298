// A fragment is found by its corner, and by the stride of the matrix that it lies in.
#include <mma.h>
using namespace nvcuda::wmma;

constexpr int SIDE = 16;

__global__ void tensor_tiles(const __half* a, const __half* b, float* c, int n, int k) {
  int row = blockIdx.y * SIDE, col = blockIdx.x * SIDE;
  fragment<matrix_a, SIDE, SIDE, SIDE, __half, row_major> a_tile;
  fragment<matrix_b, SIDE, SIDE, SIDE, __half, row_major> b_tile;
  fragment<accumulator, SIDE, SIDE, SIDE, float> sums;
  fill_fragment(sums, 0.0f);
  for (int first = 0; first < k; first += SIDE) {
    load_matrix_sync(a_tile, a + row * k + first, k);
    load_matrix_sync(b_tile, b + first * n + col, n);
    mma_sync(sums, a_tile, b_tile, sums);
  }
  store_matrix_sync(c + row * n + col, sums, n, mem_row_major);
}

// Moves the pointers along.
#include <mma.h>
using namespace nvcuda;

__global__ void tensor_tiles(const half* a, const half* b, float* c, int n, int k) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> out;
  wmma::fill_fragment(out, 0);
  a += 16 * blockIdx.y * k, b += 16 * blockIdx.x;
  for (int tiles = k / 16; tiles; --tiles, a += 16, b += 16 * n) {
    wmma::load_matrix_sync(left, a, k);
    wmma::load_matrix_sync(right, b, n);
    wmma::mma_sync(out, left, right, out);
  }
  wmma::store_matrix_sync(c + 16 * (blockIdx.y * n + blockIdx.x), out, n, wmma::mem_row_major);
}

#include "common/block_reduce.cuh"

__global__ void sparse_rows(const int* starts, const int* columns, const float* values, const float* x,
                            float* y, int rows) {
  // This warp has one row, if that is below rows.
}

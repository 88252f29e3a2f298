// The way round the 785 cliff: a first launch copies a ragged matrix into rows of a multiple
// of 8 elements. That handles each element singly once, where the product would have done
// it again in every block. Matrices that are aligned already are not copied.
//
// Slower where few blocks share an element, as for a layer's weights at a small batch.
#include "product/tensor_cores_16.cu"

struct alignas(16) Eight {
  floatX values[8];
};

__global__ void pad_rows(const floatX* matrix, Eight* padded, int rows, int cols, int pitch) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int row = i / (pitch / 8), col = i % (pitch / 8) * 8;
  if (row >= rows) return;
  Eight eight = {};
#pragma unroll
  for (int e = 0; e < 8; ++e)
    if (col + e < cols) eight.values[e] = matrix[row * cols + col + e];
  padded[i] = eight;
}

// The way round the 785 cliff: a first launch copies a ragged matrix into rows of a multiple
// of 8 elements. That handles each element singly once, where the product would have done
// it again in every block. Long rows are padded to whole cache lines, of 64 elements.
//
// Slower where few blocks share an element, as for a layer's weights at a small batch.
#include "product/tensor_cores_16.cu"

struct alignas(16) Eight {
  floatX values[8];
};

__device__ void pad(int i, const floatX* matrix, Eight* padded, int rows, int cols, int pitch) {
  int row = i / (pitch / 8), col = i % (pitch / 8) * 8;
  if (row >= rows) return;
  Eight eight = {};
#pragma unroll
  for (int e = 0; e < 8; ++e)
    if (col + e < cols) eight.values[e] = matrix[row * cols + col + e];
  padded[i] = eight;
}

// One launch serves both. A matrix that is aligned already is given with no rows.
__global__ void pad_rows(const floatX* a, Eight* a_padded, int a_rows, int a_cols, int a_pitch,
                         const floatX* b, Eight* b_padded, int b_rows, int b_cols, int b_pitch) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, of_a = a_rows * (a_pitch / 8);
  if (i < of_a) pad(i, a, a_padded, a_rows, a_cols, a_pitch);
  else pad(i - of_a, b, b_padded, b_rows, b_cols, b_pitch);
}

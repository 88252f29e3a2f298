// A thread walks its row three times: for the mean, the variance and the result. Neighbouring
// threads are a whole row apart, so no load is coalesced.
//
// RMSNorm is the same kernel with CENTRED 0: it takes no mean, and has no bias.
#include "common/float_x.cuh"

__global__ void normalise(const floatX* x, const floatX* weight, const floatX* bias, floatX* y,
                          int rows, int cols) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  x += row * cols;
  y += row * cols;

  float sum = 0.0f, squares = 0.0f;
  for (int i = 0; CENTRED && i < cols; ++i) sum += float(x[i]);
  float mean = sum / cols;
  for (int i = 0; i < cols; ++i) squares += (float(x[i]) - mean) * (float(x[i]) - mean);
  float scale = rsqrtf(squares / cols + 1e-5f);

  for (int i = 0; i < cols; ++i)
    y[i] = (float(x[i]) - mean) * scale * float(weight[i]) + (CENTRED ? float(bias[i]) : 0.0f);
}

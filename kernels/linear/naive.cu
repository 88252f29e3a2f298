// One thread computes one output, straight from global memory. Neighbouring threads read w
// a whole row apart, so each load of a warp touches 32 different sectors.
#include "common/float_x.cuh"

__global__ void linear(const floatX* x, const floatX* w, const floatX* b, floatX* y,
                       int batch, int inputs, int outputs) {
  size_t element = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  size_t sample = element / outputs, output = element % outputs;
  if (sample >= batch) return;

  float sum = 0.0f;
  for (int k = 0; k < inputs; ++k)
    sum += float(x[sample * inputs + k]) * float(w[output * inputs + k]);
  y[element] = sum + float(b[output]);
}

// One thread computes one output, straight from global memory. Neighbouring threads read w
// a whole row apart, so each load of a warp touches 32 different sectors.

__global__ void linear(const float* x, const float* w, const float* b, float* y,
                       int batch, int inputs, int outputs) {
  size_t element = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  size_t sample = element / outputs, output = element % outputs;
  if (sample >= batch) return;

  float sum = 0.0f;
  for (int k = 0; k < inputs; ++k) sum += x[sample * inputs + k] * w[output * inputs + k];
  y[element] = sum + b[output];
}

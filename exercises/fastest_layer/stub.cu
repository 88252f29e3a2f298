// block = 256
// grid = ceil(outputs / block.x), batch
__global__ void fastest_layer(const float* x, const float* w, const float* b, float* y,
                              int batch, int inputs, int outputs) {
  int output = blockIdx.x * blockDim.x + threadIdx.x, sample = blockIdx.y;
  if (output >= outputs) return;
  float sum = b[output];
  for (int i = 0; i < inputs; ++i) sum += x[sample * inputs + i] * w[output * inputs + i];
  y[sample * outputs + output] = sum;
}

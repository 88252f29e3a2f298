// dw = dy^T x, one thread per weight, summing over the batch. There are millions of
// threads and their reads coalesce, but each term costs two loads.

__global__ void weight_grad(const float* dy, const float* x, float* dw,
                            int batch, int inputs, int outputs) {
  int output = blockIdx.y * TILE + threadIdx.y, input = blockIdx.x * TILE + threadIdx.x;
  if (output >= outputs || input >= inputs) return;
  float sum = 0.0f;
  for (int k = 0; k < batch; ++k)
    sum += dy[k * outputs + output] * x[k * inputs + input];
  dw[output * inputs + input] = sum;
}

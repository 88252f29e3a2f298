// dx = dy w, one thread per element. Going backwards, w is read down its columns, so
// neighbouring threads coalesce, as they did not in the forward pass.

__global__ void input_grad(const float* dy, const float* w, float* dx,
                           int batch, int inputs, int outputs) {
  int sample = blockIdx.y * TILE + threadIdx.y, input = blockIdx.x * TILE + threadIdx.x;
  if (sample >= batch || input >= inputs) return;
  float sum = 0.0f;
  for (int k = 0; k < outputs; ++k)
    sum += dy[sample * outputs + k] * w[k * inputs + input];
  dx[sample * inputs + input] = sum;
}

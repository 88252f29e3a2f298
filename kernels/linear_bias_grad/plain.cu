// One thread sums each column of dy. Its loads coalesce, but there are only as many
// threads as outputs, and each waits for the whole batch in turn.

__global__ void bias_grad(const float* dy, float* db, int batch, int outputs) {
  int output = blockIdx.x * TILE + threadIdx.x;
  if (output >= outputs) return;
  float sum = 0.0f;
  for (int k = 0; k < batch; ++k) sum += dy[k * outputs + output];
  db[output] = sum;
}

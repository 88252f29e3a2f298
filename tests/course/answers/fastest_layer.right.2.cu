// Shared memory holds x with an input's four samples side by side, so that one wide load serves each weight.
// block = 32, 8
// grid = ceil(outputs / block.y)
constexpr int SLAB = 1024;

__global__ void fastest_layer(const float* x, const float* w, const float* b, float* y,
                              int batch, int inputs, int outputs) {
  __shared__ float4 samples[SLAB];
  const int neuron = 8 * blockIdx.x + threadIdx.y;
  w += inputs * min(neuron, outputs - 1) + threadIdx.x;
  float4 dot = {};
  for (int left = inputs; left > 0; left -= SLAB, x += SLAB, w += SLAB) {
    float weights[SLAB / 32];
#pragma unroll
    for (int e = 0; e < SLAB; e += 32) weights[e / 32] = e + threadIdx.x < left ? __ldg(w + e) : 0;
#pragma unroll
    for (int done = 0; done < SLAB; done += 256) {
      const int e = done + 32 * threadIdx.y + threadIdx.x;
      auto of = [=](int s) { return s < batch && e < left ? x[s * inputs + e] : 0; };
      samples[e] = {of(0), of(1), of(2), of(3)};
    }
    __syncthreads();
    const float4* next = samples + threadIdx.x;
#pragma unroll
    for (float by : weights) {
      dot = {dot.x + by * next->x, dot.y + by * next->y, dot.z + by * next->z, dot.w + by * next->w};
      next += 32;
    }
    __syncthreads();
  }
  const float parts[4] = {dot.x, dot.y, dot.z, dot.w};
  for (int s = 0; s < 4; ++s) {
    float part = parts[s];
    for (int reach = 16; reach; reach >>= 1) part += __shfl_down_sync(~0u, part, reach);
    if (threadIdx.x == 0 && s < batch && neuron < outputs) y[s * outputs + neuron] = b[neuron] + part;
  }
}

// A whole block shares out the inputs of eight outputs. The 32 sums of each thread meet in shared memory.
// block = THREADS
// grid = ceil(outputs / 8)
#define THREADS 128

__global__ void fastest_layer(const float* x, const float* w, const float* b, float* y,
                              int batch, int inputs, int outputs) {
  __shared__ float parts[32][THREADS + 4];
  const int t = threadIdx.x, first = 8 * blockIdx.x, last = min(7, outputs - 1 - first);
  w += first * inputs;
  float own[32] = {};
#pragma unroll 2
  for (int at = t; at < inputs; at += THREADS)
#pragma unroll
    for (int e = 0; e < 32; ++e) own[e] += w[at + inputs * min(e % 8, last)] * x[at + inputs * min(e / 8, batch - 1)];
#pragma unroll
  for (int e = 0; e < 32; ++e) parts[e][t] = own[e];
  __syncthreads();
  const int e = t / 4;
  float dot = 0;
#pragma unroll
  for (int from = 0; from < THREADS; from += 4) dot += parts[e][from + t % 4];
  dot += __shfl_xor_sync(~0u, dot, 1);
  dot += __shfl_xor_sync(~0u, dot, 2);
  if (t % 4 == 0 && e % 8 <= last && e / 8 < batch) y[e / 8 * outputs + first + e % 8] = dot + b[first + e % 8];
}

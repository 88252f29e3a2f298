// An aligned struct in place of float4, and the first threads of the grid share the tail.
struct alignas(16) Four {
  float values[4];
};

__global__ void ragged_packs(const float* x, float factor, float* y, int n) {
  const int thread = threadIdx.x + 128 * blockIdx.x;
  if (thread < (n & 3)) y[n - 1 - thread] = x[n - 1 - thread] * factor;
  if (thread >= n >> 2) return;
  Four pack = ((const Four*)x)[thread];
  for (float& each : pack.values) each *= factor;
  ((Four*)y)[thread] = pack;
}

// The wait leaves the newest copy in flight, and the thread reads it.
#include <cuda_pipeline.h>

__global__ void early(const float* x, float* y) {
  __shared__ float stages[2][32];
  int t = threadIdx.x;
  for (int stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&stages[stage][t], &x[32 * stage + t], sizeof(float));
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  y[t] = stages[0][t];
  y[32 + t] = stages[1][t];  // fault
  __pipeline_wait_prior(0);
}

// A filter's bias was added to its plane in every image, so its gradient is their sum.
// Neighbouring threads take neighbouring pixels, and move on from image to image.
#include "common/block_reduce.cuh"

__global__ void bias_grad(const float* dy, float* db, int batch, int filters, int pixels) {
  float sum = 0.0f;
  for (int i = threadIdx.x; i < batch * pixels; i += blockDim.x)
    sum += dy[(i / pixels * filters + blockIdx.x) * pixels + i % pixels];
  sum = block_reduce(sum, 0.0f, Add());
  if (threadIdx.x == 0) db[blockIdx.x] = sum;
}

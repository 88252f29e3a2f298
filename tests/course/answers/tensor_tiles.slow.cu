// Ordinary multiply-adds.
#include <cuda_fp16.h>

__global__ void tensor_tiles(const __half* a, const __half* b, float* c, int n, int k) {
  for (int i = threadIdx.x; i < 256; i += 32) {
    int row = blockIdx.y * 16 + i / 16, col = blockIdx.x * 16 + i % 16;
    float sum = 0.0f;
    for (int j = 0; j < k; ++j) sum += float(a[row * k + j]) * float(b[j * n + col]);
    c[row * n + col] = sum;
  }
}

// The second launch of a sum that was split between blocks: slices[count][length].
#pragma once

__global__ void sum_slices(const float* slices, float* total, int count, int length) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= length) return;
  float sum = 0.0f;
  for (int slice = 0; slice < count; ++slice) sum += slices[slice * length + i];
  total[i] = sum;
}

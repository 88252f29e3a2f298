// After each section has been scanned alone, and then the sections' totals, this adds
// to each section everything that came before it.
#pragma once

__global__ void add_offsets(float* y, const float* scanned_totals, int n, int section) {
  int end = min(n, (blockIdx.x + 2) * section);
  for (int i = (blockIdx.x + 1) * section + threadIdx.x; i < end; i += blockDim.x)
    y[i] += scanned_totals[blockIdx.x];
}

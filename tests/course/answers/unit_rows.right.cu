// Joins lengths by hypotf, so nothing is squared, and lane 0 hands the result to the others.
__global__ void unit_rows(const float* x, float* y, int cols) {
  const size_t begin = (size_t)cols * blockIdx.x + threadIdx.x, end = (size_t)cols * (blockIdx.x + 1);
  float length = 0;
  for (size_t at = begin; at < end; at += warpSize) length = hypotf(length, x[at]);
  for (int reach = 1; reach < warpSize; reach *= 2) length = hypotf(length, __shfl_down_sync(~0u, length, reach));
  length = __shfl_sync(~0u, length, 0);
  for (size_t at = begin; at < end; at += warpSize) y[at] = length == 0 ? 0 : x[at] / length;
}

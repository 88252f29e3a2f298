// Walks the aligned packs that overlap the row, and splits those at its ends.
__global__ void aligned_rows(const float* x, const float* shifts, float* y, int cols) {
  int row = blockIdx.x, start = row * cols, end = start + cols;
  for (int i = start / 4 * 4 + 4 * threadIdx.x; i < end; i += 4 * blockDim.x) {
    float s = shifts[row];
    if (i >= start && i + 4 <= end) {
      float4 v = *(const float4*)(x + i);
      *(float4*)(y + i) = make_float4(v.x + s, v.y + s, v.z + s, v.w + s);
    } else {
      for (int j = max(i, start); j < min(i + 4, end); ++j) y[j] = x[j] + s;
    }
  }
}

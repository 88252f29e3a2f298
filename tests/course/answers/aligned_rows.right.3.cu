// Treats the matrix as one flat array of packs, and finds the row of each float.
__global__ void aligned_rows(const float* x, const float* shifts, float* y, int cols) {
  int total = gridDim.x * cols, thread = blockIdx.x * blockDim.x + threadIdx.x;
  for (int p = thread; p < total / 4; p += gridDim.x * blockDim.x) {
    float4 v = ((const float4*)x)[p];
    int row = 4 * p / cols;
    if (row == (4 * p + 3) / cols) {
      float s = shifts[row];
      v = make_float4(v.x + s, v.y + s, v.z + s, v.w + s);
    } else {
      v.x += shifts[row];
      v.y += shifts[(4 * p + 1) / cols];
      v.z += shifts[(4 * p + 2) / cols];
      v.w += shifts[(4 * p + 3) / cols];
    }
    ((float4*)y)[p] = v;
  }
  int i = total / 4 * 4 + thread;
  if (i < total) y[i] = x[i] + shifts[i / cols];
}

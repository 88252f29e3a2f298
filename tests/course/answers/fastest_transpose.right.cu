// No shared memory: a thread turns a square of 4 x 4 in its registers, between wide loads and wide stores.
// block = 4, 8, 4
// grid = ceil(cols / 64), ceil(rows / 32)
__global__ void fastest_transpose(const float* x, float* y, int rows, int cols) {
  const int col = 64 * blockIdx.x + 16 * threadIdx.z + 4 * threadIdx.x, row = 32 * blockIdx.y + 4 * threadIdx.y;
  if (row >= rows || col >= cols) return;
  x += row * cols + col, y += col * rows + row;
  if ((rows | cols) & 3) {
    for (int r = 0; r < min(4, rows - row); ++r)
      for (int c = 0; c < min(4, cols - col); ++c) y[c * rows + r] = x[r * cols + c];
    return;
  }
  const float4 *from = (const float4*)x, p = from[0], q = from[cols / 4], r = from[cols / 2], s = from[cols / 4 * 3];
  float4* to = (float4*)y;
  to[0] = {p.x, q.x, r.x, s.x};
  to[rows / 4] = {p.y, q.y, r.y, s.y};
  to[rows / 2] = {p.z, q.z, r.z, s.z};
  to[rows / 4 * 3] = {p.w, q.w, r.w, s.w};
}

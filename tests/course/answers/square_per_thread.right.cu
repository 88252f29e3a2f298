// Each row of the square is a float4, and a step adds a multiple of four values of b to it. Zeros lie beyond the edges.
struct Matrix {
  const float* values;
  int rows, cols;
  __device__ float operator()(int row, int col) const {
    return row < rows && col < cols ? values[row * cols + col] : 0;
  }
};

__device__ void add_multiple(float4& to, float by, float4 of) {
  to = {fmaf(by, of.x, to.x), fmaf(by, of.y, to.y), fmaf(by, of.z, to.z), fmaf(by, of.w, to.w)};
}

__global__ void square_per_thread(const float* a, const float* b, float* c, int m, int n, int k) {
  const Matrix A{a, m, k}, B{b, k, n};
  int row = 16 * blockIdx.y + 4 * threadIdx.y, col = 64 * blockIdx.x + 4 * threadIdx.x;
  float4 lines[4] = {};
  for (int p = 0; p < k; ++p) {
    const float4 four = {B(p, col), B(p, col + 1), B(p, col + 2), B(p, col + 3)};
    for (int r = 0; r < 4; ++r) add_multiple(lines[r], A(row + r, p), four);
  }
  for (float4 line : lines) {
    if (row >= m) break;
    float* out = c + row++ * n + col;
    if (col < n) out[0] = line.x;
    if (col + 1 < n) out[1] = line.y;
    if (col + 2 < n) out[2] = line.z;
    if (col + 3 < n) out[3] = line.w;
  }
}

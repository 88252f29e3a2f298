// A weight takes four bits, so a word holds eight, lowest first. Each stands for -8 to 7, times
// a scale that 128 neighbours share. A thread unpacks its whole row, so no load is coalesced.

__global__ void matvec(const unsigned* w, const float* scales, const float* x, float* y,
                       int rows, int cols, int words, int groups) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0.0f;
  for (int col = 0; col < cols; ++col) {
    unsigned word = w[row * words + col / 8];
    int weight = int(word >> col % 8 * 4 & 15) - 8;
    sum += weight * scales[row * groups + col / 128] * x[col];
  }
  y[row] = sum;
}

// Each lane walks a row of its own length, so requests thin out as lanes finish.
__global__ void row_sums(const int* starts, const int* values, int* sums) {
  int row = threadIdx.x, sum = 0;
  // Unrolled, the lanes would part ways by remainder and the count would depend on the assembler.
#pragma unroll 1
  for (int i = starts[row], end = starts[row + 1]; i < end; ++i) sum += values[i];
  sums[row] = sum;
}

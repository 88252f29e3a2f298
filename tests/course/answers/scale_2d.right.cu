// Numbers the threads in one dimension, and divides to find the row.
__global__ void scale_2d(const float* x, const float* factors, float* y, int rows,
                         int cols) {
  int i = (blockIdx.y * gridDim.x + blockIdx.x) * 256 + threadIdx.y * 32 + threadIdx.x;
  if (i < rows * cols) y[i] = factors[i / cols] * x[i];
}

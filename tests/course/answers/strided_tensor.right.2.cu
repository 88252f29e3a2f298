// Peels off one axis at a time, as a kernel for any number of them would.
__global__ void contiguous(const float* x, float* y, int rows, int cols, long long down, long long across) {
  int i = blockIdx.x * 256 + threadIdx.x, left = i, sizes[] = {cols, rows};
  long long strides[] = {across, down};
  if (i >= rows * cols) return;
  for (int axis = 0; axis < 2; left /= sizes[axis++]) x += left % sizes[axis] * strides[axis];
  y[i] = *x;
}

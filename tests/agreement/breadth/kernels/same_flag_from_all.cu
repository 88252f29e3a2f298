// Many threads write one same value to a flag, which deserves only a warning.
__global__ void any_negative(const float* x, int* found) {
  if (x[blockIdx.x * blockDim.x + threadIdx.x] < 0) *found = 1;  // fault
}
